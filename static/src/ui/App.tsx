import { Menu, X } from "lucide";
import { useEffect } from "preact/hooks";
import { openConversation, titleOf } from "../chat/conversations";
import { t } from "../core/i18n";
import { dismissToast, toasts } from "../core/toasts";
import { Announcer } from "./chat/Announcer";
import { ApprovalDialog } from "./chat/Approval";
import { ChatHeader } from "./chat/ChatHeader";
import { Composer } from "./chat/Composer";
import { Transcript } from "./chat/Transcript";
import { ShownDialog } from "./dialogs";
import { ModeTabs } from "./extensions/ModeSelector";
import { Region } from "./extensions/Region";
import { Palette } from "./search/Palette";
import { Settings } from "./settings/Settings";
import { Sidebar } from "./sidebar/Sidebar";
import { UndoOffers } from "./sidebar/Undo";
import { drawerOpen, isPaletteOpen, narrow, settingsTab } from "./state";
import { IconButton } from "./widgets/Icon";
import { Modal } from "./widgets/Modal";

const PRODUCT = "Chat Switchboard";

function openDrawer(): void {
  drawerOpen.value = true;
}

export function App() {
  return (
    <div class="shell">
      <a class="skip-link" href="#composer">
        {t("Skip to typing")}
      </a>
      <Navigation />
      <main class="surface">
        <header>
          {narrow.value && <IconButton icon={Menu} label={t("Open menu")} onClick={openDrawer} />}
          <ModeTabs />
          <div data-region="surface-header">
            <Region name="surface-header">
              <ChatHeader />
            </Region>
          </div>
        </header>
        <div data-region="surface-main">
          <Region name="surface-main">
            <Transcript />
          </Region>
        </div>
        <div data-region="surface-footer">
          <Region name="surface-footer">
            <Composer />
          </Region>
        </div>
      </main>
      {settingsTab.value && <Settings tab={settingsTab.value} />}
      <ApprovalDialog />
      {isPaletteOpen.value && <Palette />}
      <ShownDialog />
      {!(narrow.value && drawerOpen.value) && <UndoOffers />}
      <Toasts />
      <Announcer />
      <TabTitle />
    </div>
  );
}

function Navigation() {
  if (!narrow.value) return <Sidebar />;
  const close = () => {
    drawerOpen.value = false;
  };
  return (
    <Modal label={t("Menu")} class="drawer" open={drawerOpen.value} onClose={close}>
      <Sidebar />
      {drawerOpen.value && <UndoOffers />}
    </Modal>
  );
}

function Toasts() {
  return (
    <div class="toasts">
      {toasts.value.map((text) => (
        <div class="toast" role="alert" key={text}>
          <span>{text}</span>
          <IconButton icon={X} label={t("Dismiss")} onClick={() => dismissToast(text)} />
        </div>
      ))}
    </div>
  );
}

function TabTitle() {
  const conversation = openConversation.value;
  const title = conversation ? `${titleOf(conversation)} · ${PRODUCT}` : PRODUCT;
  useEffect(() => {
    document.title = title;
  }, [title]);
  return null;
}
