/** Uncommitted work, which is kept in the user's account as it changes. */

import { signal } from "@preact/signals";
import { newQueue } from "../../_desk/src/work";
import { fromBase64, hashOf, toBase64 } from "./bytes";
import type { File } from "./git/provider";
import { pace } from "./pace";

/** As base64, it must fit in one stored value. */
export const LARGEST_EDIT = 700_000;
const SAVE_AFTER_MS = 300;
const RETRY_AFTER_MS = 5000;

export interface Edit {
  /** Null deletes it. */
  file: File | null;
  /** The commit, and this path's blob in it, that the edit started from. */
  commit: string | null;
  was: string | null;
  from?: string;
  hasConflict?: boolean;
}

/** The user's own and accepted changes, and above those the model's. */
export type Layer = "working" | "proposed";

const LAYERS: Layer[] = ["working", "proposed"];

export class Edits {
  readonly working = new Map<string, Edit>();
  readonly proposed = new Map<string, Edit>();
  readonly isSaved = signal(true);
  readonly problem = signal<string | null>(null);
  #unsaved = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #inTurn = newQueue();
  #prefix: string;

  constructor(
    private storage: Switchboard.Storage,
    project: string,
  ) {
    this.#prefix = `edit ${hashOf(project)} `;
    this.load();
  }

  put(layer: Layer, path: string, edit: Edit | null): void {
    if (edit) this[layer].set(path, edit);
    else if (!this[layer].delete(path)) return;
    this.#unsaved.add(path);
    this.isSaved.value = false;
    this.#saveAfter(SAVE_AFTER_MS);
  }

  /** Takes in what other tabs have stored, and returns whether there was any. */
  load(): boolean {
    const before = this.#summary();
    const keys = this.storage.keys().filter((key) => key.startsWith(this.#prefix));
    for (const layer of LAYERS)
      for (const path of this[layer].keys()) if (!this.#unsaved.has(path)) this[layer].delete(path);
    for (const key of keys) {
      const { layer, path, base64, ...edit } = this.storage.get(key);
      if (base64 !== undefined) edit.file.bytes = fromBase64(base64);
      if (!this.#unsaved.has(path)) this[layer as Layer].set(path, edit);
    }
    return this.#summary() !== before;
  }

  /** Never rejects: a failure is kept in `problem`, and the save is tried again. */
  save(): Promise<void> {
    clearTimeout(this.#timer);
    return this.#inTurn(async () => {
      const saving = [...this.#unsaved].map((path) => this.#savePath(path));
      const failure = (await Promise.allSettled(saving)).find((each) => each.status === "rejected");
      this.problem.value = failure?.reason.message ?? null;
      this.isSaved.value = this.#unsaved.size === 0;
      if (failure) this.#saveAfter(RETRY_AFTER_MS);
    });
  }

  #saveAfter(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), delay);
  }

  async #savePath(path: string): Promise<void> {
    const edits = LAYERS.map((layer) => this[layer].get(path));
    for (const [index, layer] of LAYERS.entries()) {
      const [key, edit] = [`${this.#prefix}${layer} ${hashOf(path)}`, edits[index]];
      const bytes = edit?.file?.bytes;
      if (!edit && !this.storage.get(key)) continue;
      await pace(((bytes?.length ?? 0) * 4) / 3);
      const file = edit?.file && { ...edit.file, bytes: undefined };
      const base64 = bytes && toBase64(bytes);
      await this.storage.set(key, edit ? { ...edit, layer, path, file, base64 } : null);
    }
    if (LAYERS.every((layer, index) => this[layer].get(path) === edits[index]))
      this.#unsaved.delete(path);
  }

  #summary(): string {
    const lines = LAYERS.flatMap((layer) =>
      [...this[layer]].map(
        ([path, each]) => `${layer} ${path} ${each.file?.sha} ${each.hasConflict}`,
      ),
    );
    return lines.sort().join("\n");
  }
}
