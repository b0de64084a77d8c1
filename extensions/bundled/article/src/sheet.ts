/** One open article: its editor, and what keeps it saved. */

import { signal } from "@preact/signals";
import { Editor } from "@tiptap/core";
import { Placeholder } from "@tiptap/extensions";
import { closeHistory } from "@tiptap/pm/history";
import type { Node } from "@tiptap/pm/model";
import { TextSelection, type Transaction } from "@tiptap/pm/state";
import type { Check } from "./research/evidence";
import type { Drafts } from "./saving/drafts";
import type { Library } from "./saving/library";
import { become } from "./saving/merging";
import { Saver } from "./saving/saver";
import { readSource, referencesOf } from "./text/references";
import { nodeTypes } from "./text/schema";
import { settle, suggestionsOf } from "./text/suggestions";
import { behaviour, pasteMarkdown } from "./ui/behaviour";

const bare = (claim: string) =>
  claim.replace(/\[\^\S+?\]|[^\p{L}\p{N}.,%-]/gu, "").replace(/\.$/, "");

export class Sheet {
  readonly editor: Editor;
  readonly saver: Saver;
  readonly element = document.createElement("div");
  /** Follows the editor a moment behind, so that typing waits for nothing else to be drawn. */
  readonly shown;
  #timer: number | undefined;

  constructor(
    readonly id: string,
    saved: { doc: Node; revision: string },
    library: Library,
    drafts: Drafts,
  ) {
    const placeholder = Placeholder.configure({ placeholder: "Write, or paste Markdown" });
    this.editor = new Editor({
      element: this.element,
      extensions: [...nodeTypes, placeholder, behaviour(this)],
      content: saved.doc.toJSON(),
      injectCSS: false,
      editorProps: {
        attributes: {
          class: "markdown ar-text",
          role: "textbox",
          "aria-label": "Article text",
          "aria-multiline": "true",
        },
        handlePaste: (_, event) => pasteMarkdown(this, event),
      },
    });
    this.shown = signal(this.editor.state);
    this.editor.on("transaction", () => {
      this.#timer ??= window.setTimeout(() => this.#show(), 60);
    });
    this.saver = new Saver(id, this.editor, { ...saved, doc: this.doc }, library, drafts);
  }

  get doc(): Node {
    return this.editor.state.doc;
  }

  /** What is not the person's own doing stays out of their undo history. */
  change<T>(work: (tr: Transaction) => T, { isUndoable = true } = {}): T {
    const { tr } = this.editor.state;
    const result = work(tr);
    this.editor.view.dispatch(isUndoable ? closeHistory(tr) : tr.setMeta("addToHistory", false));
    if (isUndoable) this.editor.view.dispatch(closeHistory(this.editor.state.tr));
    return result;
  }

  settle(id: string, isAccepted: boolean): void {
    this.change((tr) => settle(tr, id, isAccepted));
  }

  /** Accepting leaves those whose words the person has changed. */
  settleAll(isAccepted: boolean): void {
    this.change((tr) => {
      for (const { node } of suggestionsOf(tr.doc).toReversed()) {
        const now = suggestionsOf(tr.doc).find((each) => each.node === node);
        if (!isAccepted || now?.result !== null) settle(tr, node.attrs.id, isAccepted);
      }
    });
  }

  /** Marks the citations of that source which stand by that claim. */
  note(check: Check): void {
    const mark = (tr: Transaction) => {
      for (const [source, uses] of referencesOf(this.doc)) {
        if (readSource(source).url !== check.url) continue;
        for (const { pos, claim } of uses)
          if (bare(claim) === bare(check.claim))
            tr.setNodeAttribute(pos, "check", { ...check, claim });
      }
    };
    this.change(mark, { isUndoable: false });
  }

  async restore(version: Node): Promise<void> {
    await this.saver.keepVersion("Before a restore");
    this.change((tr) => become(tr, version.children));
    await this.saver.save();
  }

  goTo(pos: number): void {
    const { view, state } = this.editor;
    const at = state.doc.resolve(Math.min(pos, state.doc.content.size));
    view.dispatch(state.tr.setSelection(TextSelection.near(at)));
    view.focus();
    (view.nodeDOM(at.pos) as Element | null)?.scrollIntoView?.({ block: "start" });
  }

  close(): void {
    clearTimeout(this.#timer);
    this.saver.close();
    this.editor.destroy();
  }

  #show(): void {
    this.#timer = undefined;
    this.shown.value = this.editor.state;
  }
}
