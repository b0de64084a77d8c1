/** The parts into which the chat list divides. Each chat is on one shelf, and each shelf is paged. */

import { batch, computed, signal } from "@preact/signals";
import { events, onConnect, onReconnect } from "../bus/socket";
import { api, fetchAll, fetchPage } from "../core/api";
import { boot } from "../core/boot";
import { openChatId } from "../core/router";
import { recall, remember } from "../core/storage";
import type { Conversation, Folder, Message, Page } from "../core/types";
import { amend, conversations, keepOnly, openConversation, store } from "./conversations";
import { track, unfinished } from "./messages";

const PAGE = 50;

/** "recent", "pinned", "archived" or a folder's id. */
export type Shelf = string;

const QUERIES: Record<Shelf, string> = {
  recent: "pinned=false&archived=false&filed=false",
  pinned: "pinned=true&archived=false",
  archived: "archived=true",
};

/** Where each shelf goes on: null at its end, and missing before its first page. */
export const cursors = signal<Record<Shelf, string | null>>({
  recent: boot.conversations.next_cursor,
  pinned: boot.pinned.next_cursor,
});

const allFolders = signal(boot.folders);
export const folders = computed(() =>
  [...allFolders.value].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true })),
);

export const expanded = signal(recall<Shelf[]>("expanded") ?? []);

export function setExpanded(shelf: Shelf, isExpanded: boolean): void {
  const others = expanded.value.filter((each) => each !== shelf);
  expanded.value = isExpanded ? [...others, shelf] : others;
  remember("expanded", expanded.value);
}

function shelfOf(chat: Conversation): Shelf {
  if (chat.is_archived) return "archived";
  return chat.is_pinned ? "pinned" : (chat.folder_id ?? "recent");
}

/** The loaded chats of each shelf, latest first. */
export const shelves = computed(() => {
  const found = new Map<Shelf, Conversation[]>();
  for (const chat of conversations.value) {
    if (chat.is_temporary) continue;
    if (!found.get(shelfOf(chat))?.push(chat)) found.set(shelfOf(chat), [chat]);
  }
  return found;
});

function fetchShelf(shelf: Shelf, cursor?: string | null) {
  const query = QUERIES[shelf] ?? `pinned=false&archived=false&folder_id=${shelf}`;
  return fetchPage<Conversation>(`/conversations?${query}`, PAGE, cursor);
}

export async function loadMore(shelf: Shelf): Promise<void> {
  const page = await fetchShelf(shelf, cursors.value[shelf]);
  batch(() => {
    store(...page.results);
    cursors.value = { ...cursors.value, [shelf]: page.next_cursor };
  });
}

/** Starts afresh, after an outage or a change too large for events. */
async function reloadShelves(): Promise<void> {
  const [recent, pinned, listed] = await Promise.all([
    fetchShelf("recent"),
    fetchShelf("pinned"),
    fetchAll<Folder>("/folders"),
  ]);
  batch(() => {
    keepOnly([...recent.results, ...pinned.results]);
    cursors.value = { recent: recent.next_cursor, pinned: pinned.next_cursor };
    allFolders.value = listed;
  });
  await loadUnreadInFolders();
}

function storeFolder(folder: Folder): void {
  allFolders.value = [...allFolders.value.filter(({ id }) => id !== folder.id), folder];
}

function dropFolder(id: string): void {
  if (!allFolders.value.some((folder) => folder.id === id)) return;
  allFolders.value = allFolders.value.filter((folder) => folder.id !== id);
  setExpanded(id, false);
  // Its chats now belong among the recent ones, on pages that were loaded without them.
  reloadShelves().catch(console.warn);
}

type FolderFields = Pick<Folder, "name" | "model" | "system_prompt">;

export async function saveFolder(id: string | null, fields: Partial<FolderFields>) {
  const saved = await (id
    ? api<Folder>("PATCH", `/folders/${id}`, fields)
    : api<Folder>("POST", "/folders", fields));
  storeFolder(saved);
  return saved;
}

export async function deleteFolder(id: string): Promise<void> {
  await api("DELETE", `/folders/${id}`);
  dropFolder(id);
}

/** What is going on in each chat. A wait for approval outranks a running answer. */
export const activity = computed(() => {
  const found = new Map<string, Message["status"]>();
  for (const { conversation_id, status } of unfinished.value) {
    if (found.get(conversation_id) !== "awaiting_approval") found.set(conversation_id, status);
  }
  return found;
});

const isVisible = signal(!document.hidden);

const beingRead = computed(() => {
  const chat = openConversation.value;
  const isRunning = chat && activity.value.get(chat.id) === "streaming";
  return chat?.is_unread && !isRunning && isVisible.value ? chat.id : null;
});

function markRead(): void {
  const id = beingRead.peek();
  if (!id) return;
  api("POST", `/conversations/${id}/read`, {}).catch(console.warn);
}

async function loadUnfinished(): Promise<void> {
  const { results } = await api<Page<Message>>("GET", "/unfinished-answers");
  batch(() => {
    // The open chat's thread loads its own.
    for (const answer of results) if (answer.conversation_id !== openChatId.value) track(answer);
  });
}

/** So that a closed folder can show what is new in it. */
async function loadUnreadInFolders(): Promise<void> {
  if (allFolders.value.length === 0) return;
  const query = "filed=true&unread=true&archived=false";
  store(...(await fetchPage<Conversation>(`/conversations?${query}`, PAGE)).results);
}

export function followShelves(): void {
  events.on("chat.folder.updated", storeFolder);
  events.on<{ id: string }>("chat.folder.deleted", ({ id }) => dropFolder(id));
  events.on<{ id: string }>("chat.conversation.read", ({ id }) => amend(id, { is_unread: false }));
  document.addEventListener("visibilitychange", () => {
    isVisible.value = !document.hidden;
  });
  // Not at once: the event that makes a chat unread has yet to tell of its running answer.
  beingRead.subscribe(() => queueMicrotask(markRead));
  events.on("chat.conversation.imported", () => reloadShelves().catch(console.warn));
  onConnect(() => loadUnfinished().catch(console.warn));
  loadUnreadInFolders().catch(console.warn);
  onReconnect(() => reloadShelves().catch(console.warn));
}
