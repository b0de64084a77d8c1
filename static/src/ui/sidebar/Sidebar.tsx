import { Settings, SquarePen, X } from "lucide";
import { boot } from "../../core/boot";
import { t } from "../../core/i18n";
import { ModeSelector } from "../extensions/ModeSelector";
import { Injected, Region } from "../extensions/Region";
import { openSettings } from "../settings/sections";
import { SHORTCUTS, spell } from "../shortcuts";
import { drawerOpen, narrow } from "../state";
import { Keys } from "../widgets/ActionMenu";
import { Icon, IconButton } from "../widgets/Icon";
import { ChatLink } from "./ChatLink";
import { ChatList } from "./ChatList";
import { SidebarTools } from "./SidebarTools";

/** The mode selector and the settings button are in no region, so that there is always a way back. */
export function Sidebar() {
  const closeDrawer = () => {
    drawerOpen.value = false;
  };
  return (
    <aside class="sidebar" data-region="sidebar">
      <div class="brand">
        <span class="logo" />
        <span>Switchboard</span>
        {narrow.value && <IconButton icon={X} label={t("Close menu")} onClick={closeDrawer} />}
      </div>
      <div data-region="sidebar-top">
        <Region name="sidebar-top">
          <ChatLink id={null} class="button new-chat">
            <Icon icon={SquarePen} />
            {t("New chat")}
            <Keys keys={spell(SHORTCUTS.newChat)} />
          </ChatLink>
          <SidebarTools />
        </Region>
      </div>
      <ModeSelector />
      <div data-region="sidebar-nav">
        <Region name="sidebar-nav" />
      </div>
      <div data-region="sidebar-content" class="scroller">
        <Region name="sidebar-content">
          <ChatList />
        </Region>
      </div>
      <Injected region="sidebar" />
      <div data-region="sidebar-bottom">
        <Region name="sidebar-bottom" />
      </div>
      <div class="sidebar-foot">
        <button
          type="button"
          class="account"
          title={t("Settings ({keys})", { keys: spell(SHORTCUTS.settings) })}
          onClick={() => openSettings("general")}
        >
          <span class="avatar" aria-hidden="true">
            {[...boot.user.username][0]}
          </span>
          <span class="truncate">{boot.user.username}</span>
          <span class="visually-hidden">{t("Settings")}</span>
          <Icon icon={Settings} />
        </button>
      </div>
    </aside>
  );
}
