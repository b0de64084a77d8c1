import { t } from "../../core/i18n";
import { replacementOf } from "../../extensions/contributions";
import { InPanel } from "../extensions/Region";
import { ChatHeader } from "./ChatHeader";
import { Composer } from "./Composer";
import { Transcript } from "./Transcript";

/** The chat, for a mode to show beside its own work. It has a header only where the page's is gone. */
export function ChatPanel() {
  return (
    <InPanel.Provider value={true}>
      <section class="chat-panel" aria-label={t("Chat")}>
        {replacementOf("surface-header") && <ChatHeader />}
        <div class="chat-panel-main">
          <Transcript />
        </div>
        <Composer />
      </section>
    </InPanel.Provider>
  );
}
