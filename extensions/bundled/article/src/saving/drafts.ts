/** What the server does not have yet, kept in the browser by each tab for itself. */

import type { Changes } from "./merging";

export interface Draft extends Changes {
  article: string;
  writer: string;
  edit: number;
}

const ROLL_CALL_MS = 300;

export class Drafts {
  #channel = new BroadcastChannel("switchboard-article");
  #present = new Set<string>();
  /** The writers of this tab that are still at work. */
  readonly writers = new Set<string>();
  onSaved = (_article: string) => {};

  constructor(private local: Switchboard.Storage) {
    this.#channel.onmessage = ({ data }) => {
      if (data.rollCall) this.#channel.postMessage({ present: [...this.writers] });
      for (const writer of data.present ?? []) this.#present.add(writer);
      if (data.saved) this.onSaved(data.saved);
    };
  }

  keep = (draft: Draft) => this.local.set(`draft:${draft.writer}`, draft);

  drop = (writer: string) => this.local.remove(`draft:${writer}`);

  announceSave(article: string): void {
    this.#channel.postMessage({ saved: article });
  }

  /** Those that closed tabs left. An open tab answers the roll call, and saves its own. */
  async abandoned(article: string): Promise<Draft[]> {
    const find = (): Draft[] =>
      this.local
        .keys()
        .filter((key) => key.startsWith("draft:"))
        .map((key) => this.local.get(key))
        .filter((draft) => draft.article === article && !this.#present.has(draft.writer));
    this.#present = new Set(this.writers);
    if (find().length === 0) return [];
    this.#channel.postMessage({ rollCall: true });
    await new Promise((done) => setTimeout(done, ROLL_CALL_MS));
    return find();
  }

  close(): void {
    this.#channel.close();
  }
}
