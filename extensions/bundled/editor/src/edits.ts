/** Uncommitted work, which is kept in the user's account as it changes, and merged with other devices'. */

import { signal } from "@preact/signals";
import { messageOf, newQueue, randomId } from "../../_desk/src/work";
import { fromBase64, hashOf, toBase64 } from "./bytes";
import type { Contents } from "./git/contents";
import { type Edit, LAYERS, type Layer, type Layers } from "./layers";
import { reconciled } from "./merge";

const SAVE_AFTER_MS = 300;
const RETRY_AFTER_MS = 5000;
// A write may have a million characters.
const BATCH_CHARACTERS = 900_000;

/** One path's edit in one layer, as it is stored or is about to be. */
interface Entry {
  layer: Layer;
  path: string;
  edit?: Edit;
  revision?: string;
}

const lengthOf = ({ path, edit }: Entry) =>
  ((edit?.file?.bytes?.length ?? 0) * 4) / 3 + 2 * (path + (edit?.from ?? "")).length + 600;

function batchesOf(entries: Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let room = 0;
  for (const entry of entries) {
    if (room < lengthOf(entry)) {
      batches.push([]);
      room = BATCH_CHARACTERS;
    }
    batches.at(-1)?.push(entry);
    room -= lengthOf(entry);
  }
  return batches;
}

function toStored({ edit, ...entry }: Entry) {
  if (!edit) return null;
  const base64 = edit.file?.bytes && toBase64(edit.file.bytes);
  return { ...edit, ...entry, file: edit.file && { ...edit.file, bytes: undefined }, base64 };
}

function fromStored({ layer, path, revision, base64, ...edit }: Switchboard.Data): Entry {
  if (base64 !== undefined) edit.file.bytes = fromBase64(base64);
  return { layer, path, revision, edit };
}

export class Edits {
  readonly working = new Map<string, Edit>();
  readonly proposed = new Map<string, Edit>();
  readonly isSaved = signal(true);
  readonly problem = signal<string | null>(null);
  /** By key, the stored entries that the edits here follow on from. */
  #known = new Map<string, Entry>();
  #unsaved = new Set<string>();
  #writer = randomId();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #inTurn = newQueue();
  #prefix: string;

  constructor(
    private storage: Switchboard.UserStorage,
    project: string,
    private contents: Contents,
    /** Called when edits from elsewhere have been taken in. */
    private onNews: () => void,
  ) {
    this.#prefix = `edit ${hashOf(project)} `;
    this.#takeIn(this.#keys());
  }

  all(): { layer: Layer; path: string; edit: Edit }[] {
    return LAYERS.flatMap((layer) =>
      [...this[layer]].map(([path, edit]) => ({ layer, path, edit })),
    );
  }

  put(layer: Layer, path: string, edit: Edit | null | undefined): void {
    if (edit) this[layer].set(path, edit);
    else if (!this[layer].delete(path)) return;
    this.#unsaved.add(path);
    this.isSaved.value = false;
    this.#saveAfter(SAVE_AFTER_MS);
  }

  /** Takes in what other tabs have stored. A path with unsaved changes waits for its save, which merges. */
  load(keys = this.#keys()): void {
    if (this.#takeIn(keys)) this.onNews();
  }

  /** Never rejects: a failure is kept in `problem`, and the save is tried again. */
  save(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#inTurn(async () => {
      try {
        while (!(await this.#write()));
        this.problem.value = null;
      } catch (error) {
        this.problem.value = messageOf(error);
        this.#saveAfter(RETRY_AFTER_MS);
      }
      const saved = [...this.#unsaved].filter((path) => this.#differences(path).length === 0);
      for (const path of saved) this.#unsaved.delete(path);
      this.isSaved.value = this.#unsaved.size === 0;
      this.load(saved.flatMap((path) => this.#keysOf(path)));
    });
  }

  #saveAfter(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  /** False if another device wrote first. */
  async #write(): Promise<boolean> {
    for (const path of this.#unsaved) await this.#mergeTheirs(path);
    // What makes room goes first, in case the account is full.
    const isRemoved = (path: string) => Number(!this.working.has(path) && !this.proposed.has(path));
    const paths = [...this.#unsaved].sort((a, b) => isRemoved(b) - isRemoved(a));
    for (const batch of batchesOf(paths.flatMap((path) => this.#differences(path)))) {
      // Of both layers, since a proposal is made on top of the other.
      const revisions = batch
        .flatMap(({ path }) => this.#keysOf(path))
        .map((key) => [key, this.#known.get(key)?.revision ?? null]);
      const values = batch.map((entry) => [this.#keyOf(entry), toStored(entry)]);
      if (!(await this.storage.update(Object.fromEntries(values), Object.fromEntries(revisions))))
        return false;
      for (const entry of batch) this.#know(this.#keyOf(entry), entry);
    }
    return true;
  }

  #differences(path: string): Entry[] {
    const revision = `${this.#writer} ${randomId()}`;
    return LAYERS.map((layer) => ({ layer, path, edit: this[layer].get(path), revision })).filter(
      (entry) => entry.edit !== this.#known.get(this.#keyOf(entry))?.edit,
    );
  }

  async #mergeTheirs(path: string): Promise<void> {
    const keys = this.#keysOf(path);
    const stored = keys.map((key) => this.#read(key));
    // This tab's own write, whose reply was lost, is no other device's change.
    for (const entry of stored)
      if (entry?.revision?.startsWith(this.#writer)) this.#know(this.#keyOf(entry), entry);
    const known = keys.map((key) => this.#known.get(key));
    if (stored.every((entry, index) => entry === known[index])) return;
    const layersOf = ([working, proposed]: (Entry | undefined)[]): Layers => ({
      working: working?.edit,
      proposed: proposed?.edit,
    });
    const mine = { working: this.working.get(path), proposed: this.proposed.get(path) };
    const result = await reconciled(this.contents, layersOf(known), mine, layersOf(stored));
    // The user may go on typing while files are fetched.
    if (LAYERS.some((layer) => this[layer].get(path) !== mine[layer]))
      return this.#mergeTheirs(path);
    for (const [index, key] of keys.entries()) this.#know(key, stored[index]);
    for (const layer of LAYERS) {
      const { edit, leftOver } = result[layer];
      this.put(layer, path, edit);
      if (leftOver) this.put(layer, `${path}.conflict-${randomId()}`, leftOver);
    }
    this.onNews();
  }

  #takeIn(keys: string[]): boolean {
    let hasNews = false;
    for (const key of keys) {
      const [known, stored] = [this.#known.get(key), this.#read(key)];
      const { layer, path } = stored ?? known ?? {};
      if (stored === known || !layer || !path || this.#unsaved.has(path)) continue;
      this.#know(key, stored);
      if (stored?.edit) this[layer].set(path, stored.edit);
      else this[layer].delete(path);
      hasNews = true;
    }
    return hasNews;
  }

  /** The very entry that is known, unless it has been replaced. */
  #read(key: string): Entry | undefined {
    const [known, stored] = [this.#known.get(key), this.storage.get(key)];
    return stored && (known && known.revision === stored.revision ? known : fromStored(stored));
  }

  #know(key: string, entry: Entry | undefined): void {
    if (entry?.edit) this.#known.set(key, entry);
    else this.#known.delete(key);
  }

  #keyOf({ layer, path }: Entry): string {
    return `${this.#prefix}${layer} ${hashOf(path)}`;
  }

  #keysOf(path: string): string[] {
    return LAYERS.map((layer) => this.#keyOf({ layer, path }));
  }

  #keys(): string[] {
    const stored = this.storage.keys().filter((key) => key.startsWith(this.#prefix));
    return [...new Set([...stored, ...this.#known.keys()])];
  }
}
