import { X } from "lucide";
import { useEffect } from "preact/hooks";
import { openConversation, titleOf } from "../chat/conversations";
import { dismissToast, toasts } from "../core/toasts";
import { Announcer } from "./chat/Announcer";
import { ChatHeader } from "./chat/ChatHeader";
import { Composer } from "./chat/Composer";
import { Transcript } from "./chat/Transcript";
import { Settings } from "./settings/Settings";
import { Sidebar } from "./sidebar/Sidebar";
import { drawerOpen, narrow, settingsTab } from "./state";
import { IconButton } from "./widgets/Icon";
import { Modal } from "./widgets/Modal";

const PRODUCT = "Chat Switchboard";

export function App() {
  return (
    <div class="shell">
      <a class="skip-link" href="#composer">
        Skip to typing
      </a>
      <Navigation />
      <main class="surface">
        <header data-region="surface-header">
          <ChatHeader />
        </header>
        <div data-region="surface-main">
          <Transcript />
        </div>
        <div data-region="surface-footer">
          <Composer />
        </div>
      </main>
      {settingsTab.value && <Settings tab={settingsTab.value} />}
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
    <Modal label="Menu" class="drawer" open={drawerOpen.value} onClose={close}>
      <Sidebar />
    </Modal>
  );
}

function Toasts() {
  return (
    <div class="toasts">
      {toasts.value.map((text) => (
        <div class="toast" role="alert" key={text}>
          <span>{text}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismissToast(text)} />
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
