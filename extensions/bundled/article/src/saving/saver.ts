/** Keeps one open article saved, and in step with other tabs. */

import { signal } from "@preact/signals";
import type { Editor } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import { messageOf, newQueue, randomId } from "../../../_desk/src/work";
import { schema } from "../text/schema";
import { wordsOf } from "../text/sections";
import type { Draft, Drafts } from "./drafts";
import type { Library } from "./library";
import { become, type Changes, changesOf, hashesOf, merge } from "./merging";

const DRAFT_MS = 200;
const SAVE_MS = 1000;
const RETRY_MS = 5000;
const VERSION_MS = 10 * 60_000;

const isSame = (a: Node, b: Node) => a === b || hashesOf(a).join() === hashesOf(b).join();

export class Saver {
  readonly isSaved = signal(true);
  /** Why the last save failed. */
  readonly problem = signal<string | null>(null);
  /** False while the browser has no room for what is unsaved. */
  readonly hasDraft = signal(true);
  readonly notice = signal<string | null>(null);
  #writer = randomId();
  #edit = 0;
  #inTurn = newQueue();
  #draftTimer: number | undefined;
  #saveTimer: number | undefined;
  #versionAt = 0;
  #isClosed = false;

  constructor(
    private id: string,
    private editor: Editor,
    /** What the server had when it was last heard from. */
    private base: { doc: Node; revision: string | null },
    private library: Library,
    private drafts: Drafts,
  ) {
    drafts.writers.add(this.#writer);
    editor.on("update", () => this.#noteChange());
  }

  /** Takes over what closed tabs had not saved. `saved` tells who wrote what the server has. */
  async recover(drafts: Draft[], saved: { writer?: string; edit?: number }): Promise<void> {
    for (const draft of drafts) {
      const isOwnSave = draft.writer === saved.writer;
      if (isOwnSave && draft.edit <= (saved.edit ?? 0)) continue;
      this.#merge(isOwnSave ? { ...draft, base: hashesOf(this.base.doc) } : draft, this.#doc);
    }
    if (drafts.length === 0) return;
    await this.keepDraft();
    if (!this.hasDraft.peek()) await this.save();
    if (this.hasDraft.peek()) for (const { writer } of drafts) await this.drafts.drop(writer);
  }

  /** The write itself is done by the time that the current event has been handled. */
  async keepDraft(): Promise<void> {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    const origin = { article: this.id, writer: this.#writer, edit: this.#edit };
    const written = this.isSaved.peek()
      ? this.drafts.drop(this.#writer)
      : this.drafts.keep({ ...origin, ...this.#changes });
    this.hasDraft.value = await written.then(
      () => true,
      () => false,
    );
  }

  save(): Promise<void> {
    clearTimeout(this.#saveTimer);
    this.#saveTimer = undefined;
    return this.#inTurn(async () => {
      try {
        while (!this.isSaved.peek() && !(await this.#write())) await this.#takeTheirs();
        this.problem.value = null;
      } catch (error) {
        this.problem.value = messageOf(error);
        this.#saveIn(RETRY_MS);
      }
      await this.keepDraft();
    });
  }

  /** A failure changes nothing, since the next save finds out anyway. */
  catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      const revision = await this.library.revisionOf(this.id);
      if (revision && revision !== this.base.revision) await this.#takeTheirs();
    }).catch(() => {});
  }

  keepVersion(label?: string): Promise<void> {
    this.#versionAt = Date.now();
    return this.library.keepVersion(this.id, this.#doc, label);
  }

  /** What is unsaved by now stays as a draft, for the next opening. */
  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#saveTimer);
    clearTimeout(this.#draftTimer);
    this.drafts.writers.delete(this.#writer);
  }

  get #doc(): Node {
    return this.editor.state.doc;
  }

  get #changes(): Changes {
    return changesOf(hashesOf(this.base.doc), this.#doc);
  }

  #noteChange(): void {
    this.#edit++;
    this.isSaved.value = false;
    this.#draftTimer ??= window.setTimeout(() => this.keepDraft(), DRAFT_MS);
    // A longer article takes longer to send, so it is sent less often.
    this.#saveIn(SAVE_MS + this.#doc.nodeSize / 200);
  }

  #saveIn(ms: number): void {
    if (!this.#isClosed) this.#saveTimer ??= window.setTimeout(() => this.save(), ms);
  }

  async #write(): Promise<boolean> {
    const [doc, edit] = [this.#doc, this.#edit];
    await this.#keepEarlier(doc);
    const origin = { writer: this.#writer, edit };
    const revision = await this.library.write(this.id, doc, this.base.revision, origin);
    if (!revision) return false;
    this.base = { doc, revision };
    this.isSaved.value = doc === this.#doc;
    if (!this.#isClosed) this.drafts.announceSave(this.id);
    return true;
  }

  /** Keeps what is about to be replaced: at the first save, then now and again, and before a large cut. */
  async #keepEarlier(next: Node): Promise<void> {
    const words = wordsOf(this.base.doc);
    const isCut = words - wordsOf(next) > Math.min(200, Math.max(20, words / 2));
    if (words === 0 || !(isCut || Date.now() - this.#versionAt > VERSION_MS)) return;
    try {
      await this.library.keepVersion(
        this.id,
        this.base.doc,
        isCut ? "Before a large cut" : undefined,
      );
      this.#versionAt = Date.now();
    } catch {
      // The article matters more than its history. If the fault is general, its own write reports it.
    }
  }

  async #takeTheirs(): Promise<void> {
    const theirs = await this.library.read(this.id);
    if (this.#isClosed) throw new Error("The article has been closed.");
    if (!theirs) {
      this.base = { doc: schema.node("doc", null, schema.node("paragraph")), revision: null };
      this.notice.value =
        "This article was deleted elsewhere. Since you changed it here, it is back.";
      return;
    }
    if (theirs.writer !== this.#writer) this.#merge(this.#changes, theirs.doc);
    this.base = theirs;
    this.isSaved.value = isSame(theirs.doc, this.#doc);
    await this.keepDraft();
  }

  #merge(mine: Changes, theirs: Node): void {
    const { blocks, clashes } = merge(mine, theirs);
    this.editor.view.dispatch(become(this.editor.state.tr, blocks).setMeta("addToHistory", false));
    if (clashes)
      this.notice.value =
        "You changed the same passage here and in another tab. Both wordings are kept, one below the other.";
  }
}
