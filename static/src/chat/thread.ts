/** The loaded part of the open conversation's active branch. */

import { batch, signal } from "@preact/signals";
import { events, onConnect } from "../bus/socket";
import { fetchPage, isMissing } from "../core/api";
import { messageOf } from "../core/errors";
import { navigate, openChatId } from "../core/router";
import type { Accepted, Message } from "../core/types";
import { type LiveMessage, track } from "./messages";

// Enough to fill a screen at first, so that a long chat opens as fast as a short one.
const FIRST_PAGE = 12;
const OLDER_PAGE = 20;

export class Thread {
  readonly messages = signal<LiveMessage[]>([]);
  readonly state = signal<"loading" | "ready" | "missing" | "failed">("loading");
  readonly olderCursor = signal<string | null>(null);
  readonly error = signal<string | null>(null);
  #newestRequest = 0;
  #refreshing = false;

  constructor(readonly id: string) {}

  #fetch(limit: number, cursor?: string) {
    return fetchPage<Message>(`/conversations/${this.id}/messages`, limit, cursor);
  }

  /** Loads the newest page, keeping the older messages that it joins up with. */
  async refresh(): Promise<void> {
    const request = ++this.#newestRequest;
    this.#refreshing = true;
    try {
      const page = await this.#fetch(FIRST_PAGE);
      if (request !== this.#newestRequest) return;
      batch(() => {
        const kept = this.#upTo(page.results[0]?.parent_id);
        if (kept.length === 0) this.olderCursor.value = page.next_cursor;
        this.messages.value = [...kept, ...page.results.map(track)];
        this.state.value = "ready";
        this.error.value = null;
      });
    } catch (error) {
      if (request !== this.#newestRequest) return;
      this.error.value = messageOf(error);
      if (isMissing(error)) this.state.value = "missing";
      else if (this.state.value !== "ready") this.state.value = "failed";
    }
    this.#refreshing = false;
  }

  async loadOlder(): Promise<void> {
    const cursor = this.olderCursor.value;
    if (!cursor) return;
    const page = await this.#fetch(OLDER_PAGE, cursor);
    if (cursor !== this.olderCursor.value) return;
    batch(() => {
      this.messages.value = [...page.results.map(track), ...this.messages.value];
      this.olderCursor.value = page.next_cursor;
    });
  }

  /** Shows a new turn, which replaces whatever followed its parent. */
  add({ question, answer }: Accepted): void {
    if (this.#upTo(answer.id).length > 0) return;
    const kept = this.#upTo(question.parent_id);
    const joins = question.parent_id === null || kept.length > 0;
    if (joins && this.state.value === "ready") {
      this.messages.value = [...kept, track(question), track(answer)];
      if (kept.length === 0) this.olderCursor.value = null;
    }
    // A page that is already on its way may be from before this turn.
    if (!joins || this.#refreshing || this.state.value !== "ready") void this.refresh();
  }

  #upTo(id: string | null | undefined): LiveMessage[] {
    const messages = this.messages.value;
    return messages.slice(0, messages.findLastIndex((message) => message.id === id) + 1);
  }
}

export const thread = signal<Thread | null>(null);

/** Turns the new chat on screen into the conversation that its first message made. */
export function openStarted(accepted: Accepted): void {
  const started = new Thread(accepted.conversation.id);
  started.state.value = "ready";
  batch(() => {
    thread.value = started;
    navigate(started.id, { replace: true });
    started.add(accepted);
  });
}

export function followThread(): void {
  openChatId.subscribe((id) => {
    if (id === thread.value?.id) return;
    thread.value = id ? new Thread(id) : null;
    void thread.value?.refresh();
  });
  events.on<Accepted>("chat.message.accepted", (accepted) => {
    if (accepted.conversation.id === thread.value?.id) thread.value.add(accepted);
  });
  onConnect(() => void thread.value?.refresh());
}
