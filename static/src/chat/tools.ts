/** Which tools a chat may use, and how far the running ones have come. */

import { signal } from "@preact/signals";
import { events } from "../bus/socket";
import type { Message, Progress } from "../core/types";
import { openConversation, setToolsOff } from "./conversations";
import { newChatToolsOff, saveNewChatToolsOff } from "./drafts";

/** By call. */
export const progress = signal<Record<string, Progress>>({});

/** Undefined until the chat has loaded. */
export const toolsOffIn = (chat: string | null) =>
  chat ? openConversation.value?.tools_off : newChatToolsOff();

export async function chooseTools(chat: string | null, off: string[]): Promise<void> {
  if (chat) await setToolsOff(chat, off);
  else saveNewChatToolsOff(off);
}

export function followProgress(): void {
  events.on<Progress>("chat.message.progress", (step) => {
    progress.value = { ...progress.value, [step.callId]: step };
  });
  events.on<Message>("chat.message.received", ({ id }) => {
    const others = Object.entries(progress.value).filter(([, step]) => step.message_id !== id);
    if (others.length < Object.keys(progress.value).length)
      progress.value = Object.fromEntries(others);
  });
}
