import { computed, signal } from "@preact/signals";
import { events, onReconnect } from "../bus/socket";
import { api, fetchPage } from "../core/api";
import { boot } from "../core/boot";
import { navigate, openChatId } from "../core/router";
import type { Accepted, Conversation, Switched } from "../core/types";
import { saveDraft, saveNewChatPrompt } from "./drafts";

const PAGE = 50;

/** Latest first. */
export const conversations = signal(boot.conversations.results);
export const olderConversations = signal(boot.conversations.next_cursor);

export const openConversation = computed(() =>
  conversations.value.find(({ id }) => id === openChatId.value),
);

export const titleOf = ({ title }: Conversation) => title || "Untitled chat";

function store(...changed: Conversation[]): void {
  const byId = new Map([...conversations.value, ...changed].map((each) => [each.id, each]));
  conversations.value = [...byId.values()].sort(
    (a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at),
  );
}

function remove(id: string): void {
  conversations.value = conversations.value.filter((each) => each.id !== id);
  saveDraft(id, "");
  if (openChatId.value === id) navigate(null, { replace: true });
}

export async function loadOlderConversations(): Promise<void> {
  const page = await fetchPage<Conversation>("/conversations", PAGE, olderConversations.value);
  store(...page.results);
  olderConversations.value = page.next_cursor;
}

type Editable = Partial<
  Pick<Conversation, "title" | "system_prompt" | "parameters" | "is_temporary">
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

/** A link can lead to a chat that is older than the loaded pages. */
function includeOpen(): void {
  const id = openChatId.value;
  // The thread reports a chat that cannot be loaded.
  if (id && !openConversation.value) fetchConversation(id).catch(() => {});
}

async function reload(): Promise<void> {
  const page = await fetchPage<Conversation>("/conversations", PAGE);
  conversations.value = page.results;
  olderConversations.value = page.next_cursor;
  includeOpen();
}

export function followConversations(): void {
  events.on<Accepted>("chat.message.accepted", ({ conversation }) => store(conversation));
  events.on<Switched>("chat.conversation.switched", ({ conversation }) => store(conversation));
  events.on<Conversation>("chat.conversation.updated", (conversation) => store(conversation));
  events.on<{ id: string }>("chat.conversation.deleted", ({ id }) => remove(id));
  openChatId.subscribe(includeOpen);
  onReconnect(() => reload().catch(console.warn));
}
