/** Blocks to Markdown, with citations as footnotes. Suggestions are no part of it. */

import type { Node } from "@tiptap/pm/model";
import { TableMap } from "@tiptap/pm/tables";
import {
  defaultMarkdownSerializer as common,
  MarkdownSerializer,
  type MarkdownSerializerState as State,
} from "prosemirror-markdown";
import { footnoteLines } from "./reading";
import { citationsIn } from "./references";
import { isBlank, isSuggestion, schema } from "./schema";

type Nodes = MarkdownSerializer["nodes"];
type Marks = MarkdownSerializer["marks"];

// What would be read as HTML, an entity, maths or a template, or would start a block.
const ALSO_ESCAPED =
  /<(?=[A-Za-z/!?])|&(?=#?\w+;)|\$(?!\d)|\{(?=[{%])|(?<=^\d+)(\)|\.$)|^[=:](?=[=:]| )|^!(?=!! )|^\+$/g;
const ALIGNED: Record<string, string> = { left: ":--", center: ":-:", right: "--:" };

const destination = (address: string, title: string | null) =>
  address.replace(/[()\\]/g, "\\$&").replace(/[\s<>]/g, encodeURIComponent) +
  (title ? ` "${title.replace(/["\\]/g, "\\$&")}"` : "");

const wrapping = (mark: string) => ({
  open: mark,
  close: mark,
  mixable: true,
  expelEnclosingWhitespace: true,
});

const MARKS = {
  bold: wrapping("**"),
  italic: wrapping("*"),
  strike: wrapping("~~"),
  code: common.marks.code,
  link: {
    open: "[",
    close: (_, { attrs }) => `](${destination(attrs.href ?? "", attrs.title)})`,
    mixable: true,
  },
} as Marks;

function lines(state: State, node: Node, text: string): void {
  state.text(text, false);
  state.closeBlock(node);
}

function tableOf(table: Node, write: (block: Node) => string): string {
  const { map, width, height } = TableMap.get(table);
  const cellAt = (index: number) => {
    const at = map[index] ?? 0;
    // A merged cell is written once, in its first place.
    const isRepeat = (index % width > 0 && map[index - 1] === at) || map[index - width] === at;
    const blocks = (!isRepeat && at && table.nodeAt(at)?.children) || [];
    return blocks.map(write).join("<br>").replace(/\\?\n/g, "<br>").replace(/\|/g, "\\|");
  };
  const rowOf = (cell: (column: number) => string) =>
    `| ${Array.from({ length: width }, (_, column) => cell(column)).join(" | ")} |`;
  const rows = Array.from({ length: height }, (_, row) => rowOf((at) => cellAt(row * width + at)));
  const rule = rowOf((column) => ALIGNED[table.nodeAt(map[column] ?? 0)?.attrs.align] ?? "---");
  return rows.toSpliced(1, 0, rule).join("\n");
}

function writerWith(labelOf: (source: string) => string): (blocks: readonly Node[]) => string {
  const item: Nodes[string] = (state, node) => state.renderContent(node);
  const nodes = {
    ...common.nodes,
    listItem: item,
    taskItem: item,
    horizontalRule: (state, node) => lines(state, node, "***"),
    hardBreak(state, node, parent, index) {
      if (parent.type.name === "heading") return state.write("<br>");
      if (!parent.children.slice(index).some((next) => next.type !== node.type)) return;
      state.write("\\\n");
    },
    text(state, node, parent, index) {
      const startsLine = index > 0 && parent.child(index - 1).type.name === "hardBreak";
      if (startsLine) state.text(state.esc(node.text ?? "", true), false);
      else state.text(node.text ?? "");
    },
    bulletList: (state, node) => state.renderList(node, "  ", () => "- "),
    taskList: (state, node) =>
      state.renderList(node, "  ", (at) => `- [${node.child(at).attrs.checked ? "x" : " "}] `),
    orderedList(state, node) {
      const width = `${node.attrs.start + node.childCount - 1}. `.length;
      state.renderList(node, " ".repeat(width), (at) => `${node.attrs.start + at}.`.padEnd(width));
    },
    codeBlock(state, node) {
      const longest = (node.textContent.match(/`{3,}/g) ?? []).sort().at(-1) ?? "``";
      const language = (node.attrs.language ?? "").replaceAll("`", "");
      lines(state, node, `${longest}\`${language}\n${node.textContent}\n${longest}\``);
    },
    table: (state, node) =>
      lines(
        state,
        node,
        tableOf(node, (block) => write([block])),
      ),
    image: (state, { attrs }) =>
      state.write(`![${state.esc(attrs.alt)}](${destination(attrs.src, attrs.title)})`),
    citation: (state, node) => state.text(`[^${labelOf(node.attrs.source)}]`, false),
    verbatim: (state, node) => lines(state, node, node.textContent),
    verbatimSpan: (state, node) => state.text(node.attrs.text, false),
  } as Nodes;
  const serializer = new MarkdownSerializer(nodes, MARKS, {
    escapeExtraCharacters: ALSO_ESCAPED,
    hardBreakNodeName: "hardBreak",
  });
  // Block by block, since the serializer rereads all that it has written for each piece that it adds.
  const write = (blocks: readonly Node[]): string =>
    blocks
      .map((block) =>
        serializer.serialize(schema.topNodeType.create(null, block), { tightLists: true }),
      )
      .join("\n\n");
  return write;
}

export function toMarkdown(given: readonly Node[]): string {
  const blocks = given.filter((block) => !isSuggestion(block) && !isBlank(block));
  const sources = new Set(
    blocks.flatMap(citationsIn).map(({ node }) => node.attrs.source as string),
  );
  // A footnote that was kept verbatim may already have a number.
  const prefix = sources.size && /\[\^\d+\]/.test(JSON.stringify(blocks)) ? "ref-" : "";
  const labels = new Map([...sources].map((source, index) => [source, `${prefix}${index + 1}`]));
  const text = writerWith((source) => labels.get(source) ?? "")(blocks);
  const notes = [...labels].map(([source, label]) => footnoteLines(label, source));
  return notes.length ? `${text}\n\n${notes.join("\n")}` : text;
}
