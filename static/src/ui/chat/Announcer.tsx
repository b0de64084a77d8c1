import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { events } from "../../bus/socket";
import { t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import type { Accepted, Message } from "../../core/types";

const SPOKEN: Partial<Record<Message["status"], string>> = {
  streaming: t("Answering"),
  awaiting_approval: t("A tool needs your approval"),
  complete: t("The answer is complete"),
  stopped: t("The answer has ended early"),
};

/** Tells a screen reader how a turn is going. Reading out each chunk would drown it. */
export function Announcer() {
  const text = useSignal("");
  useEffect(() => {
    const announce = ({ conversation_id, status }: Message) => {
      if (conversation_id === openChatId.value) text.value = SPOKEN[status] ?? "";
    };
    events.on<Accepted>("chat.message.accepted", ({ answer }) => announce(answer));
    events.on("chat.message.updated", announce);
    events.on("chat.message.received", announce);
  }, []);
  return (
    <div class="visually-hidden" aria-live="polite">
      {text}
    </div>
  );
}
