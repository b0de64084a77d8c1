/** What has been typed and not sent. A null chat is the one that has not started. */

import { signal } from "@preact/signals";
import { forget, recall, remember } from "../core/storage";
import type { NewChatSettings } from "../core/types";

const keyOf = (chat: string | null) => `draft:${chat ?? "new"}`;

const drafts = signal<Record<string, string>>({});

function write(key: string, text: string): void {
  drafts.value = { ...drafts.value, [key]: text };
  if (text) remember(key, text);
  else forget(key);
}

const read = (key: string) => drafts.value[key] ?? recall<string>(key) ?? "";

export const draftOf = (chat: string | null) => read(keyOf(chat));
export const saveDraft = (chat: string | null, text: string) => write(keyOf(chat), text);

/** Adds to a draft without overwriting what is there. */
export function addToDraft(chat: string | null, text: string): void {
  saveDraft(chat, [draftOf(chat), text].filter(Boolean).join("\n\n"));
}

export const newChatPrompt = () => read("draft:system-prompt");
export const saveNewChatPrompt = (text: string) => write("draft:system-prompt", text);

export const newChatToolsOff = (): string[] => JSON.parse(read("draft:tools-off") || "[]");
export const saveNewChatToolsOff = (off: string[]) => write("draft:tools-off", JSON.stringify(off));

export const newChatSettings = (): NewChatSettings => JSON.parse(read("draft:settings") || "{}");
export const saveNewChatSettings = (settings: NewChatSettings) =>
  write("draft:settings", JSON.stringify(settings));

/** The unsaved wording of a stored message, if it has one. */
export const editOf = (id: string): string | null => JSON.parse(read(`draft:edit:${id}`) || "null");
export const saveEdit = (id: string, text: string | null) =>
  write(`draft:edit:${id}`, text === null ? "" : JSON.stringify(text));
