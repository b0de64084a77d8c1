/** Articles and their versions, as records. */

import type { JSONContent } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import { randomId } from "../../../_desk/src/work";
import { schema } from "../text/schema";
import { titleOf, wordsOf } from "../text/sections";

export interface Summary {
  title: string;
  words: number;
  at: number;
  /** Why a version was kept. */
  label?: string;
}

export type Listed = Summary & { id: string; size: number };

/** `writer` and `edit` let a tab know its own save when the reply to it was lost. */
export interface Stored {
  doc: JSONContent;
  writer?: string;
  edit?: number;
}

const MOST_VERSIONS = 50;
const MOST_VERSION_BYTES = 15 << 20;
const NEWEST_KEPT = 5;

const summaryOf = (doc: Node): Summary => ({
  title: titleOf(doc),
  words: wordsOf(doc),
  at: Date.now(),
});

export class Library {
  constructor(private records: Switchboard.Records) {}

  articles = () => this.#list("article:");

  versions = (id: string) => this.#list(`version:${id}:`);

  async create(blocks: readonly Node[]): Promise<string> {
    const id = randomId();
    await this.write(id, schema.node("doc", null, blocks), null, {});
    return id;
  }

  async read(id: string) {
    const record = await this.records.get(`article:${id}`);
    if (!record) return null;
    const stored: Stored = record.value;
    return { ...stored, doc: schema.nodeFromJSON(stored.doc), revision: record.revision };
  }

  async revisionOf(id: string): Promise<string | undefined> {
    return (await this.records.list(`article:${id}`)).find(({ key }) => key === `article:${id}`)
      ?.revision;
  }

  write(id: string, doc: Node, revision: string | null, origin: Omit<Stored, "doc">) {
    const stored = { doc: doc.toJSON(), ...origin };
    return this.records.put(`article:${id}`, stored, { revision, summary: summaryOf(doc) });
  }

  async remove(id: string): Promise<void> {
    for (const version of await this.versions(id)) await this.#removeVersion(id, version);
    await this.records.remove(`article:${id}`);
  }

  async readVersion(id: string, version: string): Promise<Node> {
    const record = await this.records.get(`version:${id}:${version}`);
    if (!record) throw new Error("That version is no longer kept.");
    return schema.nodeFromJSON(record.value.doc);
  }

  async keepVersion(id: string, doc: Node, label?: string): Promise<void> {
    const summary = { ...summaryOf(doc), label };
    await this.records.put(`version:${id}:${randomId()}`, { doc: doc.toJSON() }, { summary });
    for (const version of surplusOf(await this.versions(id)))
      await this.#removeVersion(id, version);
  }

  #removeVersion(id: string, version: Listed): Promise<void> {
    return this.records.remove(`version:${id}:${version.id}`);
  }

  /** Newest first. */
  async #list(prefix: string): Promise<Listed[]> {
    return (await this.records.list(prefix))
      .map(({ key, summary, size }) => ({ ...summary, size, id: key.slice(prefix.length) }))
      .sort((a, b) => b.at - a.at);
  }
}

/** Thins out those that are closest together for their age, so that the oldest and newest stay. */
export function surplusOf(versions: Listed[]): Listed[] {
  const [kept, surplus] = [[...versions], [] as Listed[]];
  const isTooMuch = () =>
    kept.length > MOST_VERSIONS ||
    kept.reduce((sum, { size }) => sum + size, 0) > MOST_VERSION_BYTES;
  const timeAt = (index: number) => kept[index]?.at ?? 0;
  while (kept.length > NEWEST_KEPT + 1 && isTooMuch()) {
    const worth = kept.slice(NEWEST_KEPT, -1).map(({ at }, offset) => {
      const index = NEWEST_KEPT + offset;
      return (timeAt(index - 1) - timeAt(index + 1)) / (timeAt(0) - at + 1);
    });
    surplus.push(...kept.splice(NEWEST_KEPT + worth.indexOf(Math.min(...worth)), 1));
  }
  return surplus;
}
