/** What an article can hold. Whatever is pasted or imported becomes these nodes, and nothing else. */

import { getSchema, Node as NodeType } from "@tiptap/core";
import { Code } from "@tiptap/extension-code";
import { ListItem, TaskItem, TaskList } from "@tiptap/extension-list";
import { Table, TableCell, TableHeader, TableRow } from "@tiptap/extension-table";
import type { Node } from "@tiptap/pm/model";
import { StarterKit } from "@tiptap/starter-kit";

export const isEmbeddedImage = (address: string) =>
  /^data:image\/(png|jpeg|gif|webp);base64,/.test(address);

const unwritten = (fallback: unknown) => ({
  default: fallback,
  rendered: false,
  parseHTML: () => null,
});

const textFrom = (...names: string[]) => ({
  default: "",
  rendered: false,
  parseHTML: (element: HTMLElement) =>
    names.map((name) => element.getAttribute(name)).find(Boolean),
});

/** Only an image that is part of the article is drawn. Any other is named, and never loaded. */
const Image = NodeType.create({
  name: "image",
  group: "inline",
  inline: true,
  atom: true,
  addAttributes: () => ({
    src: textFrom("src", "data-image"),
    alt: textFrom("alt", "data-alt"),
    title: textFrom("title"),
  }),
  parseHTML: () => [{ tag: "img[src]" }, { tag: "span[data-image]" }],
  renderHTML: ({ node: { attrs } }) =>
    isEmbeddedImage(attrs.src)
      ? ["img", { src: attrs.src, alt: attrs.alt }]
      : [
          "span",
          { class: "remote-image", "data-image": attrs.src, "data-alt": attrs.alt },
          `Image: ${attrs.alt || attrs.src}`,
        ],
});

/** `source` is the reference, in Markdown. A `check` cannot be pasted in. */
const Citation = NodeType.create({
  name: "citation",
  group: "inline",
  inline: true,
  atom: true,
  addAttributes: () => ({ source: textFrom("data-source"), check: unwritten(null) }),
  parseHTML: () => [{ tag: "sup[data-source]" }],
  renderHTML: ({ node }) => ["sup", { "data-source": node.attrs.source }],
});

/** Markdown that has no richer form here. It is edited as source, and exported as it stands. */
const Verbatim = NodeType.create({
  name: "verbatim",
  group: "block",
  content: "text*",
  marks: "",
  code: true,
  defining: true,
  parseHTML: () => [{ tag: "pre[data-verbatim]", preserveWhitespace: "full", priority: 60 }],
  renderHTML: () => ["pre", { "data-verbatim": "" }, 0],
});

const VerbatimSpan = NodeType.create({
  name: "verbatimSpan",
  group: "inline",
  inline: true,
  atom: true,
  addAttributes: () => ({ text: textFrom("data-verbatim") }),
  parseHTML: () => [{ tag: "span[data-verbatim]" }],
  renderHTML: ({ node }) => ["span", { "data-verbatim": node.attrs.text }, `${node.attrs.text}`],
});

/**
 * It follows the `count` blocks that it would replace, so it moves, is saved and is merged with them.
 * `before` and `after` are Markdown.
 */
const Suggestion = NodeType.create({
  name: "suggestion",
  atom: true,
  selectable: false,
  addAttributes: () => ({
    id: unwritten(""),
    count: unwritten(0),
    before: unwritten(""),
    after: unwritten(""),
    reason: unwritten(""),
  }),
  renderHTML: () => ["div"],
});

export const nodeTypes = [
  NodeType.create({ name: "doc", topNode: true, content: "(block | suggestion)+" }),
  StarterKit.configure({
    document: false,
    code: false,
    listItem: false,
    underline: false,
    trailingNode: false,
    link: { openOnClick: false, defaultProtocol: "https" },
  }),
  ListItem.extend({ content: "block+" }),
  TaskList,
  TaskItem.extend({ content: "block+" }).configure({ nested: true }),
  Table.configure({ renderWrapper: true }),
  TableRow,
  // Markdown's cells hold no more.
  TableCell.extend({ content: "paragraph+" }),
  TableHeader.extend({ content: "paragraph+" }),
  Code.extend({ excludes: "code" }),
  Image,
  Citation,
  Verbatim,
  VerbatimSpan,
  Suggestion,
];

export const schema = getSchema(nodeTypes);

/** Each editor makes a schema of its own, and takes only nodes of that. */
export const fitFor = (doc: Node, blocks: readonly Node[]) =>
  blocks.map((block) => doc.type.schema.nodeFromJSON(block.toJSON()));

export const isSuggestion = (node: Node) => node.type.name === "suggestion";

export const isBlank = (node: Node) =>
  ["paragraph", "heading"].includes(node.type.name) && node.content.size === 0;

/** Nodes never change, so what is worked out from one holds for as long as it lives. */
export function perNode<T>(work: (node: Node) => T): (node: Node) => T {
  const known = new WeakMap<Node, T>();
  return (node) => {
    if (!known.has(node)) known.set(node, work(node));
    return known.get(node) as T;
  };
}
