import { Settings, SquarePen, X } from "lucide";
import { boot } from "../../core/boot";
import { drawerOpen, narrow, settingsTab } from "../state";
import { Icon, IconButton } from "../widgets/Icon";
import { ChatLink, ChatList } from "./ChatList";

export function Sidebar() {
  const closeDrawer = () => {
    drawerOpen.value = false;
  };
  const openSettings = () => {
    closeDrawer();
    settingsTab.value = "general";
  };
  return (
    <aside class="sidebar" data-region="sidebar">
      <div data-region="sidebar-top">
        <div class="brand">
          <span class="logo" />
          <span>Switchboard</span>
          {narrow.value && <IconButton icon={X} label="Close menu" onClick={closeDrawer} />}
        </div>
        <ChatLink id={null} class="button new-chat">
          <Icon icon={SquarePen} />
          New chat
        </ChatLink>
      </div>
      <div data-region="sidebar-nav" />
      <div data-region="sidebar-content" class="scroller">
        <ChatList />
      </div>
      <div data-region="sidebar-bottom">
        <button type="button" class="account" onClick={openSettings}>
          <span class="avatar" aria-hidden="true">
            {[...boot.user.username][0]}
          </span>
          <span class="truncate">{boot.user.username}</span>
          <span class="visually-hidden">Settings</span>
          <Icon icon={Settings} />
        </button>
      </div>
    </aside>
  );
}
