/** Collections and documents, as records in the user's account. The sidecar reads the same records. */

import { signal } from "@preact/signals";
import { randomId } from "../../_desk/src/work";

export interface Collection {
  id: string;
  name: string;
}

export interface Doc extends Collection {
  collection: string;
  /** Of its text, in bytes. */
  size: number;
  warning: string | null;
}

/** A record's summary may have 1,000 bytes. */
const shortened = (name: string) => [...name.trim()].slice(0, 150).join("");

const collator = new Intl.Collator(undefined, { numeric: true });
const byName = (a: Collection, b: Collection) => collator.compare(a.name, b.name);

export class Library {
  /** Null until they have loaded. */
  readonly collections = signal<Collection[] | null>(null);
  readonly documents = signal<Doc[]>([]);

  constructor(private records: Switchboard.Records) {}

  async load(): Promise<void> {
    const entries = await this.records.list();
    const ofKind = (prefix: string) =>
      entries
        .filter(({ key }) => key.startsWith(prefix))
        .map(({ key, summary, size }) => ({ ...summary, id: key.slice(prefix.length), size }))
        .sort(byName);
    this.documents.value = ofKind("document:");
    this.collections.value = ofKind("collection:");
  }

  /** Creates a collection or, with an id, renames it. */
  async name(typed: string, id = randomId()): Promise<string> {
    const name = shortened(typed);
    if (!name) throw new Error("Give the collection a name.");
    await this.load();
    const others = this.collections.value?.filter((each) => each.id !== id) ?? [];
    if (others.some((each) => each.name.toLowerCase() === name.toLowerCase()))
      throw new Error("You already have a collection with that name.");
    const key = `collection:${id}`;
    const revision = (await this.records.get(key))?.revision;
    if (!(await this.records.put(key, {}, { revision, summary: { name } })))
      throw new Error("It has just been changed elsewhere. Try again.");
    await this.load();
    return id;
  }

  async deleteCollection(id: string): Promise<void> {
    await this.records.remove(`collection:${id}`);
    await this.sweep();
  }

  /** Deletes the documents that have no collection, which also finishes a deletion that was cut off. */
  async sweep(): Promise<void> {
    await this.load();
    const kept = new Set(this.collections.value?.map(({ id }) => id));
    for (const doc of this.documents.value)
      if (!kept.has(doc.collection)) await this.remove(doc.id);
  }

  async add(collection: string, fileName: string, text: string, warning: string | null) {
    const summary = { name: shortened(fileName), collection, warning };
    for (const other of this.documents.value) {
      const isNamesake = other.collection === collection && other.name === summary.name;
      if (isNamesake && (await this.read(other.id))?.text === text)
        throw new Error("It is already in this collection.");
    }
    if (!(await this.records.get(`collection:${collection}`)))
      throw new Error("Its collection has been deleted.");
    const id = randomId();
    if (!(await this.records.put(`document:${id}`, text, { summary })))
      throw new Error("It could not be saved. Try again.");
    const others = this.documents.value.filter((each) => each.id !== id);
    this.documents.value = [...others, { ...summary, id, size: new Blob([text]).size }].sort(
      byName,
    );
  }

  async remove(id: string): Promise<void> {
    await this.records.remove(`document:${id}`);
    this.documents.value = this.documents.value.filter((each) => each.id !== id);
  }

  async read(id: string): Promise<{ name: string; text: string } | null> {
    const record = await this.records.get(`document:${id}`);
    return record && { name: record.summary.name, text: record.value };
  }

  async nameOf(id: string): Promise<string | undefined> {
    // A prefix lists it without its text.
    return (await this.records.list(`document:${id}`))[0]?.summary.name;
  }
}
