/** Markdown to blocks. What has no richer form is kept verbatim. */

import type { JSONContent } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import type { Token } from "markdown-it";
import { type Footnotes, markdown } from "./dialect";
import { schema } from "./schema";

type Mark = NonNullable<JSONContent["marks"]>[number];

export const MOST_BYTES = 4_000_000;
// Past this depth markdown-it drops text, and a record refuses what nests further.
const DEEPEST = 30;
const FRONT_MATTER =
  /^(---|\+\+\+)[ \t]*\n(?=[\w#"'][^\n]*[:=]|#)[\s\S]*?\n(\1|\.\.\.)[ \t]*(\n|$)/;
const TASK = /^\[([ xX])\] /;
const MARKS: Record<string, string> = { strong: "bold", em: "italic", s: "strike", a: "link" };
const BLOCKS: Record<string, string> = {
  paragraph: "paragraph",
  heading: "heading",
  blockquote: "blockquote",
  bullet_list: "bulletList",
  ordered_list: "orderedList",
  list_item: "listItem",
  table: "table",
  tr: "tableRow",
  th: "tableHeader",
  td: "tableCell",
};

const textOf = (text: string): JSONContent[] => (text ? [{ type: "text", text }] : []);
const verbatim = (text: string) => ({ type: "verbatim", content: textOf(text.trimEnd()) });

function leafOf(token: Token): JSONContent[] {
  const { type, content } = token;
  if (type === "softbreak") return textOf(" ");
  if (type === "hardbreak" || (type === "html_inline" && /^<br ?\/?>$/i.test(content)))
    return [{ type: "hardBreak" }];
  if (type === "html_inline") return [{ type: "verbatimSpan", attrs: { text: content } }];
  if (type === "citation") return [{ type, attrs: { source: content } }];
  if (type !== "image") return textOf(content);
  const alt = (token.children ?? []).map((child) => child.content).join("");
  return [{ type, attrs: { src: token.attrGet("src"), title: token.attrGet("title") ?? "", alt } }];
}

function inlineOf(tokens: Token[]): JSONContent[] {
  const open: Mark[] = [];
  return tokens.flatMap((token) => {
    const attrs = Object.fromEntries(token.attrs ?? []);
    if (token.nesting === 1) open.push({ type: MARKS[token.tag] ?? "bold", attrs });
    if (token.nesting === -1) open.pop();
    if (token.nesting) return [];
    const marks = [...new Map(open.map((mark) => [mark.type, mark])).values()];
    if (token.type === "code_inline") marks.push({ type: "code" });
    return leafOf(token).map((leaf) => ({ ...leaf, marks }));
  });
}

function attrsOf(token: Token) {
  if (token.type === "heading_open") return { level: Number(token.tag[1]) };
  if (token.type === "ordered_list_open") return { start: Number(token.attrGet("start") ?? 1) };
  return { align: `${token.attrGet("style") ?? ""}`.split(":")[1] ?? null };
}

/** A list in which only some items have a box keeps each box as it was written. */
function withTasks(list: JSONContent): void {
  const items = list.content ?? [];
  const lines = items.map(
    ({ content }) => (content?.[0]?.type === "paragraph" && content[0].content) || [],
  );
  const boxes = lines.map(([first]) => TASK.exec(first?.marks?.length ? "" : (first?.text ?? "")));
  const isTasks = list.type === "bulletList" && boxes.every(Boolean);
  if (isTasks) list.type = "taskList";
  for (const [index, item] of items.entries()) {
    const [box, line] = [boxes[index], lines[index] ?? []];
    if (!box) continue;
    line.splice(0, 1, ...textOf(box.input.slice(box[0].length)));
    if (isTasks) Object.assign(item, { type: "taskItem", attrs: { checked: box[1] !== " " } });
    else line.unshift({ type: "verbatimSpan", attrs: { text: box[0] } });
  }
}

function finish(node: JSONContent, lines: string[]): void {
  const { type = "", content = [] } = node;
  if (type.endsWith("List")) withTasks(node);
  if (/^table(Cell|Header)/.test(type)) node.content = [{ type: "paragraph", content }];
  if (/^(listItem|blockquote)/.test(type) && !content.length) content.push({ type: "paragraph" });
  if (type !== "table") return;
  // GitHub's rule is to drop the cells that a row has beyond the header's.
  const rows = lines.map((line) => line.replace(/^[\s>]+/, ""));
  const widthOf = (row: string) =>
    row
      .trim()
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/).length;
  if (rows.some((row) => widthOf(row) > (content[0]?.content?.length ?? 0)))
    Object.assign(node, verbatim(rows.join("\n")));
}

function blocksOf(tokens: Token[], lines: string[], isLinked: (label: string) => boolean) {
  const top: JSONContent[] = [];
  const open: { node: JSONContent; token: Token }[] = [];
  const linesOf = ({ map }: Token) => (map ? lines.slice(...map) : []);
  for (const token of tokens) {
    const { type, content } = token;
    const siblings = open.at(-1)?.node.content ?? top;
    const kind = BLOCKS[type.replace(/_(open|close)$/, "")];
    if (token.level > DEEPEST) throw new Error("Its lists or quotes nest too deeply.");
    if (kind && token.nesting === 1) {
      const node = { type: kind, attrs: attrsOf(token), content: [] };
      siblings.push(node);
      open.push({ node, token });
    } else if (kind) {
      const closed = open.pop();
      if (closed) finish(closed.node, kind === "table" ? linesOf(closed.token) : []);
    } else if (type === "inline") {
      for (const leaf of inlineOf(token.children ?? [])) siblings.push(leaf);
    } else if (type === "fence" || type === "code_block") {
      const attrs = { language: token.info.trim() || null };
      siblings.push({ type: "codeBlock", attrs, content: textOf(content.replace(/\n$/, "")) });
    } else if (type === "hr") siblings.push({ type: "horizontalRule" });
    else if (type === "html_block") siblings.push(verbatim(content));
    else if (type === "reference_definition" && !isLinked(`${token.meta?.label}`))
      siblings.push(
        verbatim(
          linesOf(token)
            .join("\n")
            .replace(/^[^[]*/, ""),
        ),
      );
  }
  return top;
}

export function fromMarkdown(given: string): Node[] {
  const text = given.replace(/\r\n?/g, "\n");
  const [front = ""] = FRONT_MATTER.exec(text) ?? [];
  const body = text.slice(front.length);
  const footnotes: Footnotes = new Map();
  const references: Record<string, { href: string; title: string }> = {};
  const tokens = markdown.parse(body, { footnotes, references });
  const leaves = tokens.flatMap((token) => token.children ?? []);
  const linked = new Set(leaves.map((leaf) => leaf.attrGet("href") ?? leaf.attrGet("src")));
  // A footnote stays Markdown, so it still needs the definitions that it names.
  const notes = [...footnotes.values()].map(({ source }) => source.toUpperCase()).join();
  const isLinked = (label: string) =>
    linked.has(references[label]?.href ?? "") && !notes.includes(`[${label}]`);
  const uncited = [...footnotes].filter(([, { isCited }]) => !isCited);
  return [
    ...(front ? [verbatim(front)] : []),
    ...blocksOf(tokens, body.split("\n"), isLinked),
    ...uncited.map(([label, { source }]) => verbatim(footnoteLines(label, source))),
  ].map((block) => schema.nodeFromJSON(block));
}

export const footnoteLines = (label: string, source: string) =>
  `[^${label}]: ${source.replace(/\n(?=.)/g, "\n    ")}`;

const UTF_16_MARKS: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };

export function fromFile(bytes: ArrayBuffer | Uint8Array): Node[] {
  if (bytes.byteLength > MOST_BYTES) throw new Error("It is larger than 4 MB.");
  const notText = new Error("It is not text in UTF-8. Save it as Markdown in that encoding.");
  const mark = new Uint8Array(bytes.slice(0, 2)).join();
  let text: string;
  try {
    text = new TextDecoder(UTF_16_MARKS[mark] ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw notText;
  }
  if (text.includes("\0")) throw notText;
  // Some keyboards, and copying from the web, put a no-break space after a block's mark.
  return fromMarkdown(text.replace(/^( *(?:#{1,6}|[-*+>]|\d+[.)]))\u00a0/gm, "$1 "));
}
