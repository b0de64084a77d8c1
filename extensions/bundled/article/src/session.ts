/** The mode's state: the list of articles, and the open one. */

import { signal } from "@preact/signals";
import type { Node } from "@tiptap/pm/model";
import { messageOf, newQueue } from "../../_desk/src/work";
import { canFetch } from "./research/sources";
import { Drafts } from "./saving/drafts";
import { Library, type Listed } from "./saving/library";
import { Sheet } from "./sheet";
import { fromFile } from "./text/reading";
import { schema } from "./text/schema";

export class Session {
  readonly library: Library;
  readonly articles = signal<Listed[]>([]);
  readonly sheet = signal<Sheet | null>(null);
  readonly isResuming = signal(true);
  readonly problem = signal<string | null>(null);
  readonly pane = signal<"work" | "chat">("work");
  readonly canFetch = signal(false);
  #drafts: Drafts;
  #inTurn = newQueue();

  constructor(readonly ctx: Switchboard.Context) {
    const noteFetcher = () => {
      this.canFetch.value = canFetch(ctx);
    };
    noteFetcher();
    ctx.events.on("settings.changed", noteFetcher);
    this.library = new Library(ctx.storage.records);
    this.#drafts = new Drafts(ctx.storage.local);
    this.#drafts.onSaved = () => this.catchUp();
  }

  async attempt(work: () => unknown): Promise<void> {
    this.problem.value = null;
    try {
      await work();
    } catch (error) {
      this.problem.value = messageOf(error);
    }
  }

  async resume(): Promise<void> {
    await this.attempt(async () => {
      await this.#list();
      const all = this.articles.value;
      const last = all.find(({ id }) => id === this.ctx.storage.local.get("open")) ?? all[0];
      if (last) await this.open(last.id);
    });
    this.isResuming.value = false;
  }

  catchUp(): void {
    void this.sheet.peek()?.saver.catchUp();
    this.#list().catch(() => {});
  }

  open(id: string): Promise<void> {
    return this.#inTurn(async () => {
      this.pane.value = "work";
      if (this.sheet.peek()?.id === id) return;
      const drafts = await this.#drafts.abandoned(id);
      const saved = await this.library.read(id);
      if (!saved) throw new Error("That article has been deleted.");
      await this.#putAway();
      const sheet = new Sheet(id, saved, this.library, this.#drafts);
      await sheet.saver.recover(drafts, saved);
      this.sheet.peek()?.close();
      this.sheet.value = sheet;
      await this.ctx.storage.local.set("open", id).catch(() => {});
      await this.#list();
    });
  }

  async create(blocks: readonly Node[] = []): Promise<Sheet> {
    const content = blocks.length ? blocks : [schema.node("heading", { level: 1 })];
    await this.open(await this.library.create(content));
    return this.sheet.peek() as Sheet;
  }

  async import(files: File[]): Promise<void> {
    const problems = [];
    for (const file of files) {
      try {
        await this.create(fromFile(await file.arrayBuffer()));
      } catch (error) {
        problems.push(`${file.name} was not imported. ${messageOf(error)}`);
      }
    }
    if (problems.length) throw new Error(problems.join(" "));
  }

  async remove(sheet: Sheet): Promise<void> {
    await sheet.saver.save();
    await this.library.remove(sheet.id);
    sheet.close();
    this.sheet.value = null;
    await this.resume();
  }

  close(): void {
    this.sheet.peek()?.close();
    this.#drafts.close();
  }

  async #putAway(): Promise<void> {
    const saver = this.sheet.peek()?.saver;
    while (saver && !saver.isSaved.peek()) {
      await saver.save();
      const problem = saver.problem.peek();
      if (problem) throw new Error(`This article stays open until it is saved. ${problem}`);
    }
  }

  async #list(): Promise<void> {
    this.articles.value = await this.library.articles();
  }
}
