/**
 * Holds each message, across reloads, until the server has stored it. They go one at a time and
 * in order. The id is fixed here, so sending one again never makes a second turn.
 */

import { batch, signal } from "@preact/signals";
import { events, onConnect } from "../bus/socket";
import { ApiError } from "../core/api";
import { messageOf } from "../core/errors";
import { t } from "../core/i18n";
import { newId } from "../core/ids";
import { openChatId } from "../core/router";
import { forget, keysUnder, recall, remember } from "../core/storage";
import { toast } from "../core/toasts";
import type { Accepted, FilePart, Message, NewChatSettings, Refusal } from "../core/types";
import { runHooks } from "../extensions/hooks";
import { hooksLoaded, toolsOffered } from "../extensions/offer";
import { trayOf } from "../files/trays";
import { takeModelsBeside } from "./comparing";
import { createConversation, setToolsOff } from "./conversations";
import {
  addToDraft,
  draftOf,
  newChatPrompt,
  newChatSettings,
  newChatToolsOff,
  saveDraft,
  saveNewChatPrompt,
  saveNewChatSettings,
  saveNewChatToolsOff,
} from "./drafts";
import { openStarted } from "./thread";

const RESEND_MS = 10_000;

export interface Unsent {
  id: string;
  content: string;
  files?: FilePart[];
  model: string;
  /** Where it is shown: null until a new chat's first message is accepted. */
  chat: string | null;
  /** Of a new chat. They take a conversation made in advance, which is `prepared`. */
  systemPrompt: string;
  toolsOff: string[];
  settings?: NewChatSettings;
  prepared?: string;
  /** The question that this is a new version of. */
  replaces?: string;
  compareWith?: string[];
  /** What the blocking hooks made of it. They run once, however often it is sent. */
  hooked?: { content: string; model: string };
  queuedAt: number;
  error?: string;
}

export const outbox = signal(
  keysUnder("outbox:")
    .flatMap((key) => recall<Unsent>(key) ?? [])
    .sort((a, b) => a.queuedAt - b.queuedAt),
);

const awaited = new Map<
  string,
  { resolve(accepted: Accepted): void; reject(error: Error): void }
>();
let inFlight: string | null = null;
let resendTimer: ReturnType<typeof setTimeout> | undefined;

const find = (id: string | null) => outbox.value.find((entry) => entry.id === id);

function change(id: string, fields: Partial<Unsent>): void {
  outbox.value = outbox.value.map((entry) => (entry.id === id ? { ...entry, ...fields } : entry));
  if (find(id)) remember(`outbox:${id}`, find(id));
}

function remove(id: string): void {
  outbox.value = outbox.value.filter((entry) => entry.id !== id);
  forget(`outbox:${id}`);
}

/** Returns the message's id. */
export function send(
  content: string,
  model: string,
  chat = openChatId.value,
  files?: FilePart[],
): string {
  const systemPrompt = chat ? "" : newChatPrompt();
  const toolsOff = chat ? [] : newChatToolsOff();
  const settings = chat ? {} : newChatSettings();
  return enqueue({ content, files, model, chat, systemPrompt, toolsOff, settings });
}

export function resend(
  { id, conversation_id: chat }: Message,
  content: string,
  model: string,
  files: FilePart[],
) {
  enqueue({ content, files, model, chat, systemPrompt: "", toolsOff: [], replaces: id });
}

function enqueue(fields: Omit<Unsent, "id" | "queuedAt">): string {
  const entry = { ...fields, id: newId(), compareWith: takeModelsBeside(), queuedAt: Date.now() };
  outbox.value = [...outbox.value, entry];
  remember(`outbox:${entry.id}`, entry);
  void sendNext();
  return entry.id;
}

export function whenAccepted(id: string): Promise<Accepted> {
  return new Promise((resolve, reject) => awaited.set(id, { resolve, reject }));
}

export function sendAgain(id: string, model: string): void {
  change(id, { model, compareWith: [], error: undefined, hooked: undefined });
  void sendNext();
}

export function takeBack({ id, chat, content, files = [] }: Unsent): void {
  trayOf(chat).add(files);
  addToDraft(chat, content);
  remove(id);
}

async function throughHooks({ id, content, model, chat }: Unsent) {
  await hooksLoaded();
  const changed = await runHooks("chat.message.send", {
    id,
    content,
    model,
    conversation_id: chat,
  });
  // Two runs can overlap a reconnection, and the server takes only one text for an id.
  const hooked = find(id)?.hooked ?? { content: `${changed.content}`, model: `${changed.model}` };
  change(id, { hooked });
  return hooked;
}

async function sendNext(): Promise<void> {
  const entry = outbox.value.find(({ error }) => !error);
  if (inFlight || !entry) return;
  inFlight = entry.id;
  const { id, chat, systemPrompt, toolsOff, settings = {}, replaces, compareWith } = entry;
  try {
    const { content, model } = entry.hooked ?? (await throughHooks(entry));
    const hasSettings = systemPrompt || toolsOff.length > 0 || Object.keys(settings).length > 0;
    if (!chat && hasSettings && !entry.prepared) {
      const prepared = (await createConversation({ ...settings, system_prompt: systemPrompt })).id;
      if (toolsOff.length > 0) await setToolsOff(prepared, toolsOff);
      change(id, { prepared });
    }
    await toolsOffered();
    if (inFlight !== id) return;
    const conversation_id = chat ?? find(id)?.prepared;
    events.emit("chat.message.send", {
      id,
      content,
      model,
      conversation_id,
      files: entry.files?.map((file) => file.id),
      replaces,
      compare_with: compareWith,
    });
  } catch (error) {
    const unreachable = error instanceof ApiError && [0, 502, 503].includes(error.status);
    if (!unreachable) return refuse(id, messageOf(error));
  }
  clearTimeout(resendTimer);
  resendTimer = setTimeout(release, RESEND_MS);
}

function release(): void {
  clearTimeout(resendTimer);
  inFlight = null;
  void sendNext();
}

function refuse(id: string, error: string): void {
  change(id, { error });
  awaited.get(id)?.reject(new Error(error));
  awaited.delete(id);
  if (find(id)?.chat !== openChatId.value) toast(t("A message was not sent. {error}", { error }));
  if (inFlight === id) release();
}

/** Moves all that was waiting in the new chat to the conversation that it has become. */
function adoptNewChat(accepted: Accepted): void {
  const chat = accepted.conversation.id;
  for (const entry of outbox.value) if (entry.chat === null) change(entry.id, { chat });
  saveNewChatPrompt("");
  saveNewChatSettings({});
  saveNewChatToolsOff([]);
  if (openChatId.value !== null) return;
  saveDraft(chat, draftOf(null));
  saveDraft(null, "");
  trayOf(null).moveTo(trayOf(chat));
  openStarted(accepted);
}

export function followOutbox(): void {
  events.on<Accepted>("chat.message.accepted", (accepted) => {
    const entry = find(accepted.question.id);
    if (!entry) return;
    awaited.get(entry.id)?.resolve(accepted);
    awaited.delete(entry.id);
    batch(() => {
      remove(entry.id);
      if (entry.chat === null) adoptNewChat(accepted);
    });
    if (inFlight === entry.id) release();
  });
  events.on<Refusal>("error", ({ event, id, code, message }) => {
    const entry = event === "chat.message.send" && find(id);
    // A late tool result and an extension's call are refused too, and each is reported in its place.
    if (!entry) return void (/^tool\.(result\.|invoke)/.test(event ?? "") || toast(message));
    // It goes again by itself, on the next connection or after a while.
    if (code === "unavailable") return;
    // Its chat may have been deleted, and then nothing would ever show the text again.
    if (code === "not_found")
      change(entry.id, { chat: null, prepared: undefined, replaces: undefined });
    refuse(entry.id, message);
  });
  events.on<{ id: string }>("chat.conversation.deleted", ({ id }) => {
    for (const entry of outbox.value) {
      if (entry.chat === id && entry.error) change(entry.id, { chat: null, replaces: undefined });
    }
  });
  onConnect(release);
}
