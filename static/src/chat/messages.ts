/** The messages on screen and the running answers of every chat, kept equal to the server's. */

import { signal } from "@preact/signals";
import { events, onConnect } from "../bus/socket";
import { api, isMissing } from "../core/api";
import { openChatId } from "../core/router";
import type { Accepted, Delta, Message, PartChange, Withdrawn } from "../core/types";
import { hasEnded, MessageMerger } from "./merge";
import { paintSoon } from "./paint";

// The server saves a running answer once a second.
const GAP_POLL_MS = 300;
const SILENCE_MS = 4000;

const tracked = new Map<string, LiveMessage>();

/** The answers that have not ended, oldest first. Changes with their status, not their text. */
export const unfinished = signal<Message[]>([]);

export class LiveMessage {
  readonly shown = signal<Message | null>(null);
  #merger = new MessageMerger();
  #heardAt = performance.now();
  #fetching = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly id: string) {}

  begin(message: Message): void {
    this.#merger.begin(message);
    this.#settle();
  }

  takeSnapshot(message: Message): void {
    this.#merger.takeSnapshot(message);
    this.#settle();
  }

  takeEvent(event: Delta | PartChange): void {
    this.#merger.takeEvent(event);
    this.#heardAt = performance.now();
    if (this.#merger.message?.conversation_id === openChatId.peek()) paintSoon(this.#show);
    this.#watch();
  }

  catchUp(): void {
    this.#merger.loseStep();
    void this.#fetch();
  }

  drop(): void {
    clearTimeout(this.#timer);
    tracked.delete(this.id);
    if (unfinished.peek().some(({ id }) => id === this.id)) {
      unfinished.value = unfinished.peek().filter(({ id }) => id !== this.id);
    }
  }

  dropIfEnded(): void {
    if (this.#merger.message && hasEnded(this.#merger.message)) this.drop();
  }

  #show = () => {
    this.shown.value = this.#merger.message;
  };

  #settle(): void {
    const { message } = this.#merger;
    if (!message || tracked.get(this.id) !== this) return;
    this.#heardAt = performance.now();
    this.#show();
    const listed = unfinished.peek().find(({ id }) => id === this.id);
    if (listed?.status !== (hasEnded(message) ? undefined : message.status)) {
      const others = unfinished.peek().filter((other) => other !== listed);
      unfinished.value = (hasEnded(message) ? others : [...others, message]).sort(
        (a, b) => Date.parse(a.created_at) - Date.parse(b.created_at),
      );
    }
    if (hasEnded(message) && message.conversation_id !== openChatId.peek()) this.drop();
    else this.#watch();
  }

  /** Fetches the message whenever it has a gap or has gone silent. */
  #watch(): void {
    const { message } = this.#merger;
    if (this.#timer || tracked.get(this.id) !== this || (message && hasEnded(message))) return;
    this.#timer = setTimeout(async () => {
      const silent = performance.now() - this.#heardAt > SILENCE_MS;
      const streaming = this.#merger.message?.status === "streaming";
      if (this.#merger.needsSnapshot || (streaming && silent)) await this.#fetch();
      this.#timer = undefined;
      if (this.#merger.needsSnapshot || this.#merger.message?.status === "streaming") this.#watch();
    }, GAP_POLL_MS);
  }

  async #fetch(): Promise<void> {
    if (this.#fetching) return;
    this.#fetching = true;
    try {
      this.takeSnapshot(await api<Message>("GET", `/messages/${this.id}`));
    } catch (error) {
      // Any other failure is tried again by the watch.
      if (isMissing(error)) this.drop();
      this.#heardAt = performance.now();
    } finally {
      this.#fetching = false;
    }
  }
}

export function liveMessage(id: string): LiveMessage {
  const live = tracked.get(id) ?? new LiveMessage(id);
  tracked.set(id, live);
  return live;
}

export function track(message: Message): LiveMessage {
  const live = liveMessage(message.id);
  live.takeSnapshot(message);
  return live;
}

function dropWhere(unwanted: (message: Message) => boolean): void {
  for (const live of tracked.values()) {
    const message = live.shown.peek();
    if (message && unwanted(message)) live.drop();
  }
}

export async function stop(id: string): Promise<void> {
  track(await api<Message>("POST", `/messages/${id}/stop`, {}));
}

export function followMessages(): void {
  const takeEvent = (event: Delta | PartChange) => liveMessage(event.message_id).takeEvent(event);
  events.on("chat.message.delta", takeEvent);
  events.on("chat.message.part", takeEvent);
  events.on("chat.message.updated", track);
  events.on("chat.message.received", track);
  events.on<Accepted>("chat.message.accepted", ({ answer, beside }) => {
    for (const each of [answer, ...beside]) liveMessage(each.id).begin(each);
  });
  events.on("chat.message.edited", track);
  events.on<Withdrawn>("chat.message.withdrawn", ({ ids }) =>
    dropWhere(({ id }) => ids.includes(id)),
  );
  events.on<{ id: string }>("chat.conversation.deleted", ({ id }) =>
    dropWhere((message) => message.conversation_id === id),
  );
  openChatId.subscribe((open) =>
    dropWhere((message) => hasEnded(message) && message.conversation_id !== open),
  );
  onConnect(() => {
    for (const { id } of unfinished.value) liveMessage(id).catchUp();
  });
}
