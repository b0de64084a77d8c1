/** The local events that tell extensions what is on screen. */

import { computed } from "@preact/signals";
import { events } from "../bus/socket";
import { openChatId } from "../core/router";
import type { Message } from "../core/types";
import { draftOf } from "./drafts";

const shown = new Map<string, Message>();

/** Returns the function to call when the message leaves the screen. */
export function announceShown(message: Message): () => void {
  shown.set(message.id, message);
  events.emit("chat.message.shown", message);
  return () => shown.delete(message.id);
}

export function followScreen(): void {
  events.replay("chat.message.shown", () => shown.values());
  openChatId.subscribe((conversation_id) => events.emit("chat.opened", { conversation_id }));
  computed(() => draftOf(openChatId.value)).subscribe((content) =>
    events.emit("chat.draft.changed", { content }),
  );
}
