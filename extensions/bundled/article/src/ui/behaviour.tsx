/** What the editor draws and does beyond editing: suggestions, citations' numbers and pasted Markdown. */

import { Extension } from "@tiptap/core";
import { Fragment, type Node, Slice } from "@tiptap/pm/model";
import { Plugin } from "@tiptap/pm/state";
import { Decoration, DecorationSet, type NodeViewConstructor } from "@tiptap/pm/view";
import { render } from "preact";
import type { Sheet } from "../sheet";
import { fromMarkdown } from "../text/reading";
import { checkOf, referencesOf } from "../text/references";
import { fitFor, perNode } from "../text/schema";
import { suggestionsOf } from "../text/suggestions";
import { editCitation, editLink } from "./dialogs";
import { Suggestion } from "./Suggestion";

const LOOKS_LIKE_MARKDOWN = /^(#{1,6} |[-*+] |\d+\. |> |```|\|.*\|$)|\*\*\S|\]\(|\[\^/m;
const VERDICTS = { true: "confirmed", false: "not confirmed" };

const over = (
  { node, pos }: { node: Node; pos: number },
  attrs: Record<string, string>,
  spec = {},
) => Decoration.node(pos, pos + node.nodeSize, attrs, spec);

const decorationsOf = perNode((doc) => {
  const citations = [...referencesOf(doc).values()].flatMap((uses, index) =>
    uses.map((cited) => {
      const check = checkOf(cited);
      const verdict = check ? VERDICTS[`${check.confirmed}`] : "not checked";
      return over(cited, {
        "data-number": `${index + 1}`,
        "data-verdict": verdict,
        role: "img",
        "aria-label": `Reference ${index + 1}, ${verdict}`,
      });
    }),
  );
  // The spec is how a suggestion's view hears that its text has changed.
  const suggestions = suggestionsOf(doc).flatMap(({ current, result, targets, ...placed }) => [
    over(placed, {}, { current, result }),
    ...targets.map((target) => over(target, { class: "ar-target" })),
  ]);
  return DecorationSet.create(doc, [...citations, ...suggestions]);
});

const suggestionView =
  (sheet: Sheet): NodeViewConstructor =>
  (node, _view, _pos, decorations) => {
    const dom = document.createElement("div");
    function draw(given: readonly Decoration[]): void {
      const standing = given.find(({ spec }) => "current" in spec)?.spec;
      if (standing) render(<Suggestion sheet={sheet} attrs={node.attrs} {...standing} />, dom);
    }
    draw(decorations);
    return {
      dom,
      update(next, given) {
        if (next.eq(node)) draw(given);
        return next.eq(node);
      },
      stopEvent: () => true,
      ignoreMutation: () => true,
      destroy: () => render(null, dom),
    };
  };

export const behaviour = (sheet: Sheet) =>
  Extension.create({
    name: "article",
    addKeyboardShortcuts() {
      const handling = (action: () => unknown) => () => {
        action();
        return true;
      };
      return {
        "Mod-k": handling(() => editLink(sheet)),
        "Mod-s": handling(() => sheet.saver.save()),
      };
    },
    addProseMirrorPlugins: () => [
      new Plugin({
        props: {
          decorations: ({ doc }) => decorationsOf(doc),
          nodeViews: { suggestion: suggestionView(sheet) },
          handleDoubleClickOn(_view, _pos, node, pos) {
            if (node.type.name !== "citation") return false;
            sheet.editor.commands.setNodeSelection(pos);
            editCitation(sheet);
            return true;
          },
        },
      }),
    ],
  });

export function pasteMarkdown({ editor }: Sheet, { clipboardData }: ClipboardEvent): boolean {
  const text = clipboardData?.getData("text/plain") ?? "";
  const { selection, tr } = editor.state;
  const isRich = clipboardData?.types.includes("text/html");
  if (isRich || selection.$from.parent.type.spec.code || !LOOKS_LIKE_MARKDOWN.test(text))
    return false;
  let blocks: Node[];
  try {
    blocks = fitFor(tr.doc, fromMarkdown(text));
  } catch {
    return false;
  }
  const openness = (block?: Node) => Number(block?.type.name === "paragraph");
  const slice = new Slice(Fragment.from(blocks), openness(blocks[0]), openness(blocks.at(-1)));
  editor.view.dispatch(tr.replaceSelection(slice).scrollIntoView());
  return true;
}
