/** The loaded stretch of the open conversation's active branch. */

import { batch, signal } from "@preact/signals";
import { events, onConnect } from "../bus/socket";
import { ApiError, api, isMissing } from "../core/api";
import { messageOf } from "../core/errors";
import { t } from "../core/i18n";
import { navigate, openChatId } from "../core/router";
import { toast } from "../core/toasts";
import type { Accepted, MessagePage, Switched, Withdrawn } from "../core/types";
import { type LiveMessage, track } from "./messages";

// Enough to fill a screen at first, so that a long chat opens as fast as a short one.
const FIRST_PAGE = 12;
const NEXT_PAGE = 20;
// The far end is let go, so that the page stays light however far a person scrolls.
const MOST_HELD = 100;
const LINKED_MESSAGE = /^#([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$/;

const isOffBranch = (error: unknown) => error instanceof ApiError && error.status === 409;
const linkedMessage = () => LINKED_MESSAGE.exec(location.hash)?.[1];

/** Otherwise a reload would go back to the linked message's branch. */
function forgetLink(): void {
  if (linkedMessage()) history.replaceState(null, "", location.pathname + location.search);
}

export class Thread {
  readonly messages = signal<LiveMessage[]>([]);
  readonly state = signal<"loading" | "ready" | "missing" | "failed">("loading");
  readonly olderCursor = signal<string | null>(null);
  /** Null while the end of the branch is held. */
  readonly newerCursor = signal<string | null>(null);
  readonly error = signal<string | null>(null);
  /** For each message that has other versions, the ids of them all. */
  readonly versions = signal<Record<string, string[]>>({});
  /** The last answer and those that were asked for beside it. */
  readonly compared = signal<LiveMessage[]>([]);
  /** The message to bring into view: one that a link named, or a version that was switched to. */
  readonly target = signal<{ id: string; isLinked: boolean } | null>(null);
  #newestRequest = 0;
  #loading: "end" | "message" | null = null;
  #chosenHere: string | null = null;

  constructor(readonly id: string) {}

  #fetch(limit: number, place: Record<string, string> = {}) {
    const query = new URLSearchParams({ limit: String(limit), ...place });
    return api<MessagePage>("GET", `/conversations/${this.id}/messages?${query}`);
  }

  /** Loads the newest page. */
  refresh(): Promise<void> {
    return this.#load(() => this.#fetch(FIRST_PAGE));
  }

  /** After an outage. A person who is reading far back is left there. */
  catchUp(): void {
    if (this.#loading !== "message" && !this.newerCursor.value) void this.refresh();
  }

  async show(id: string): Promise<void> {
    const target = { id, isLinked: true };
    if (!this.#loading && this.#upTo(id).length > 0) {
      this.target.value = target;
      return;
    }
    const find = () =>
      this.#fetch(FIRST_PAGE, { around: id }).catch(async (error) => {
        if (isOffBranch(error)) return this.#chooseAndFetch(id);
        if (!isMissing(error)) throw error;
        const newest = await this.#fetch(FIRST_PAGE);
        toast(t("That message is no longer in this chat."));
        return newest;
      });
    await this.#load(find, target);
  }

  switchTo(id: string): Promise<void> {
    forgetLink();
    return this.#load(() => this.#chooseAndFetch(id), { id, isLinked: false });
  }

  async #chooseAndFetch(id: string): Promise<MessagePage> {
    this.#chosenHere = id;
    await api("POST", `/messages/${id}/choose`);
    return this.#fetch(FIRST_PAGE, { around: id });
  }

  /** Shows a page in place of what is held, keeping the older messages that it joins up with. */
  async #load(fetch: () => Promise<MessagePage>, target?: Thread["target"]["value"]) {
    const request = ++this.#newestRequest;
    this.#loading = target ? "message" : "end";
    try {
      const page = await fetch();
      if (request !== this.#newestRequest) return;
      batch(() => {
        const kept = this.#upTo(page.results[0]?.parent_id);
        if (kept.length === 0) this.olderCursor.value = page.next_cursor;
        this.#endWith(kept, page);
        if (target) this.target.value = target;
        this.state.value = "ready";
        this.error.value = null;
      });
    } catch (error) {
      if (request !== this.#newestRequest) return;
      this.error.value = messageOf(error);
      if (isMissing(error)) this.state.value = "missing";
      else if (this.state.value !== "ready") this.state.value = "failed";
    }
    this.#loading = null;
  }

  async loadOlder(): Promise<void> {
    const cursor = this.olderCursor.value;
    if (!cursor) return;
    const page = await this.#fetch(NEXT_PAGE, { cursor });
    if (cursor !== this.olderCursor.value) return;
    batch(() => {
      const all = [...page.results.map(track), ...this.messages.value];
      this.#hold(all.slice(0, MOST_HELD));
      this.#noteVersions(page.versions);
      this.olderCursor.value = page.next_cursor;
      if (all.length > MOST_HELD) this.newerCursor.value = all[MOST_HELD - 1]?.id ?? null;
    });
  }

  async loadNewer(): Promise<void> {
    const after = this.newerCursor.value;
    if (!after) return;
    try {
      const page = await this.#fetch(NEXT_PAGE, { after });
      if (after === this.newerCursor.value) batch(() => this.#endWith(this.messages.value, page));
    } catch (error) {
      if (!isOffBranch(error)) throw error;
      await this.refresh();
    }
  }

  /** Shows a new turn, which replaces whatever followed its parent. */
  add({ question, answer, beside, versions }: Accepted): void {
    if (this.#upTo(answer.id).length > 0) return;
    forgetLink();
    const kept = this.#upTo(question.parent_id);
    const joins = question.parent_id === null || kept.length > 0;
    if (joins && this.state.value === "ready") {
      const compared = beside.length > 0 ? [answer, ...beside] : [];
      batch(() => {
        if (kept.length === 0) this.olderCursor.value = null;
        this.target.value = null;
        this.#endWith(kept, {
          results: [question, answer],
          newer_cursor: null,
          versions,
          compared,
        });
      });
    } else if (this.newerCursor.value && this.#loading !== "end" && versions.length === 0) {
      // It lies beyond what is being read, and scrolling will bring it.
      return;
    }
    // A page that is already on its way may be from before this turn.
    if (!joins || this.#loading || this.state.value !== "ready") void this.refresh();
  }

  /** Follows a choice that was made in another tab. */
  takeSwitch(id: string): void {
    const isOwn = id === this.#chosenHere;
    this.#chosenHere = null;
    if (isOwn) return;
    forgetLink();
    void this.refresh();
  }

  remove(ids: string[]): void {
    this.#hold(this.messages.value.filter(({ id }) => !ids.includes(id)));
    this.catchUp();
  }

  #endWith(kept: LiveMessage[], page: Omit<MessagePage, "next_cursor">): void {
    const all = [...kept, ...page.results.map(track)];
    if (all.length > MOST_HELD) this.olderCursor.value = all.at(-MOST_HELD - 1)?.id ?? null;
    this.#hold(all.slice(-MOST_HELD));
    this.#noteVersions(page.versions);
    this.newerCursor.value = page.newer_cursor;
    this.compared.value = page.compared.map(track);
  }

  #hold(messages: LiveMessage[]): void {
    for (const live of this.messages.value) if (!messages.includes(live)) live.dropIfEnded();
    this.messages.value = messages;
  }

  #noteVersions(groups: string[][]): void {
    const entries = groups.flatMap((ids) => ids.map((id) => [id, ids]));
    if (entries.length > 0) {
      this.versions.value = { ...this.versions.value, ...Object.fromEntries(entries) };
    }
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

const threadOf = (id: string) => (thread.value?.id === id ? thread.value : null);

export function followThread(): void {
  openChatId.subscribe((id) => {
    if (id === thread.value?.id) return;
    thread.value = id ? new Thread(id) : null;
    const linked = linkedMessage();
    void (linked ? thread.value?.show(linked) : thread.value?.refresh());
  });
  addEventListener("hashchange", () => {
    const linked = linkedMessage();
    if (linked) void thread.value?.show(linked);
  });
  events.on<Accepted>("chat.message.accepted", (accepted) =>
    threadOf(accepted.conversation.id)?.add(accepted),
  );
  events.on<Switched>("chat.conversation.switched", ({ conversation, message_id }) =>
    threadOf(conversation.id)?.takeSwitch(message_id),
  );
  events.on<Withdrawn>("chat.message.withdrawn", ({ conversation_id, ids }) =>
    threadOf(conversation_id)?.remove(ids),
  );
  onConnect(() => thread.value?.catchUp());
}
