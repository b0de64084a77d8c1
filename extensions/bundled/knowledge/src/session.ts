/** What the mode shows: the open collection, the files on their way in, and how far the index is. */

import { computed, signal } from "@preact/signals";
import { messageOf, newQueue } from "../../_desk/src/work";
import { Library } from "./library";

export const SIDECAR = "knowledge-index";

export interface Status {
  meaning: { state: "ready" | "loading" | "off" | "no_extra" | "no_model"; why: string | null };
  is_working: boolean;
  problem: string | null;
  unfinished_count: number;
  /** The share that is done, by document. */
  unfinished: Record<string, number>;
}

export interface Found {
  passages: { cite: string; document: string; collection: string; text: string }[];
  note?: string;
}

export interface Arrival {
  id: number;
  collection: string;
  name: string;
  sent: number;
  error?: string;
}

export class Session {
  readonly library: Library;
  readonly hasSidecar = signal(false);
  readonly status = signal<Status | null>(null);
  /** The documents that were there when `status` was asked for. */
  readonly covered = signal(new Set<string>());
  readonly error = signal<string | null>(null);
  readonly arrivals = signal<Arrival[]>([]);
  readonly chosen = signal<string | null>(null);
  readonly collection = computed(() => {
    const all = this.library.collections.value ?? [];
    return all.find(({ id }) => id === this.chosen.value) ?? all[0];
  });
  // Kept, so that files go on arriving while another collection is open.
  #choosers = new Map<string, HTMLElement>();
  #saving = newQueue();
  #isFollowing = false;
  #isDue = false;

  constructor(readonly ctx: Switchboard.Context) {
    this.library = new Library(ctx.storage.records);
  }

  async refresh(): Promise<void> {
    this.error.value = null;
    this.hasSidecar.value = this.ctx.dependencies.includes(SIDECAR);
    await this.library.sweep().catch(this.#report);
    await this.follow();
  }

  /** Has the index catch up, and shows its progress until it has. */
  async follow(): Promise<void> {
    this.#isDue = true;
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    try {
      while (this.#isDue && this.hasSidecar.value) {
        this.#isDue = false;
        const covered = new Set(this.library.documents.value.map(({ id }) => id));
        // It answers when the work is done, or after a second.
        const status: Status = await this.ctx.tools.call(SIDECAR, "index_status");
        [this.status.value, this.covered.value] = [status, covered];
        this.#isDue ||= status.is_working;
      }
    } catch (error) {
      this.#report(error);
    } finally {
      this.#isFollowing = false;
    }
  }

  search(query: string, collection: string): Promise<Found> {
    return this.ctx.tools.call(SIDECAR, "search_knowledge", { query, collection });
  }

  chooserFor(collection: string): HTMLElement {
    const known = this.#choosers.get(collection);
    if (known) return known;
    const chooser = this.ctx.ui.documents({ label: "Add documents" });
    chooser.addEventListener("message", (event) =>
      this.#hear(collection, (event as MessageEvent).data),
    );
    this.#choosers.set(collection, chooser);
    return chooser;
  }

  dismiss(id: number): void {
    this.arrivals.value = this.arrivals.value.filter((each) => each.id !== id);
  }

  #hear(collection: string, news: Switchboard.DocumentNews): void {
    const arrival = { id: news.id, name: news.name, collection, sent: 1 };
    if (news.state === "reading") this.#show({ ...arrival, sent: news.sent });
    else if (news.state === "failed") this.#show({ ...arrival, error: news.error });
    else
      this.#saving(() => this.library.add(collection, news.name, news.text, news.warning)).then(
        () => {
          this.dismiss(news.id);
          void this.follow();
        },
        (error) => this.#show({ ...arrival, error: messageOf(error) }),
      );
  }

  #show(arrival: Arrival): void {
    const all = this.arrivals.value;
    const place = all.findIndex(({ id }) => id === arrival.id);
    this.arrivals.value = place < 0 ? [...all, arrival] : all.with(place, arrival);
  }

  #report = (error: unknown): void => {
    this.error.value = messageOf(error);
  };
}
