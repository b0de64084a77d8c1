import { computed, signal } from "@preact/signals";
import { events } from "../bus/socket";
import { api, isMissing } from "../core/api";
import { boot } from "../core/boot";
import { t } from "../core/i18n";
import { navigate, openChatId } from "../core/router";
import type { Accepted, Conversation, Switched } from "../core/types";
import { saveDraft, saveNewChatPrompt } from "./drafts";

/** Those that are loaded, of every shelf. Latest first. */
export const conversations = signal([...boot.pinned.results, ...boot.conversations.results]);

export const openConversation = computed(() =>
  conversations.value.find(({ id }) => id === openChatId.value),
);

export const titleOf = ({ title }: Conversation) => title || t("Untitled chat");

export function store(...changed: Conversation[]): void {
  const byId = new Map([...conversations.value, ...changed].map((each) => [each.id, each]));
  conversations.value = [...byId.values()].sort(
    (a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at),
  );
}

export function amend(id: string, fields: Partial<Conversation>): void {
  conversations.value = conversations.value.map((each) =>
    each.id === id ? { ...each, ...fields } : each,
  );
}

function remove(id: string): void {
  conversations.value = conversations.value.filter((each) => each.id !== id);
  saveDraft(id, "");
  if (openChatId.value === id) navigate(null, { replace: true });
}

type Editable = Partial<
  Pick<
    Conversation,
    | "title"
    | "system_prompt"
    | "parameters"
    | "is_temporary"
    | "folder_id"
    | "tags"
    | "is_pinned"
    | "is_archived"
  >
>;

export async function createConversation(fields: Editable): Promise<Conversation> {
  const created = await api<Conversation>("POST", "/conversations", fields);
  store(created);
  return created;
}

export async function fetchConversation(id: string): Promise<Conversation> {
  const fetched = await api<Conversation>("GET", `/conversations/${id}`);
  store(fetched);
  return fetched;
}

export async function updateConversation(id: string, fields: Editable): Promise<void> {
  store(await api<Conversation>("PATCH", `/conversations/${id}`, fields));
}

export async function setSystemPrompt(id: string | null, text: string): Promise<void> {
  if (id) await updateConversation(id, { system_prompt: text });
  else saveNewChatPrompt(text);
}

export async function setToolsOff(id: string, tools_off: string[]): Promise<void> {
  store(await api<Conversation>("PUT", `/conversations/${id}/tools`, { tools_off }));
}

export async function deleteConversation(id: string): Promise<void> {
  await api("DELETE", `/conversations/${id}`);
  remove(id);
}

export async function restoreConversation(id: string): Promise<void> {
  store(await api<Conversation>("POST", `/conversations/${id}/restore`, {}));
}

/** A link can lead to a chat that is older than the loaded pages. */
function includeOpen(): void {
  const id = openChatId.value;
  // The thread reports a chat that cannot be loaded.
  if (id && !openConversation.value) fetchConversation(id).catch(() => {});
}

/** Forgets the others, and asks again for the open one. */
export function keepOnly(fresh: Conversation[]): void {
  const open = openConversation.value;
  conversations.value = open ? [open] : [];
  store(...fresh);
  if (!open || fresh.some(({ id }) => id === open.id)) includeOpen();
  else fetchConversation(open.id).catch((error) => isMissing(error) && remove(open.id));
}

export function followConversations(): void {
  events.on<Accepted>("chat.message.accepted", ({ conversation }) => store(conversation));
  events.on<Switched>("chat.conversation.switched", ({ conversation }) => store(conversation));
  events.on<Conversation>("chat.conversation.updated", (conversation) => store(conversation));
  events.on<{ id: string }>("chat.conversation.deleted", ({ id }) => remove(id));
  openChatId.subscribe(includeOpen);
}
