/** Markdown to a plain tree. No HTML string is ever made, so a model's text stays text. */

import markdownIt, { type StateInline, type Token } from "markdown-it";
import { type Markers, spanRules } from "./spans";

export interface Branch {
  /** An HTML tag from markdown-it's fixed set, or `fence`, `marked` or `image`. */
  tag: string;
  attrs: Record<string, string>;
  children: Tree[];
}
export type Tree = string | Branch;

export interface Block {
  tree: Branch;
  firstLine: number;
  /** One past its last line. */
  endLine: number;
  isFenced: boolean;
  /** Its children, if they are blocks too. */
  inside: Block[];
}

// markdown-it limits the nesting of blocks but not of emphasis, and drawing is recursive.
const DEEPEST = 48;
const HOLDS_BLOCKS = ["blockquote", "ul", "ol", "li", "table", "tbody"];

/** The one tag that is understood: models use it for a new line in a table cell. */
function lineBreakTag(state: StateInline, silent: boolean): boolean {
  const tag = state.src[state.pos] === "<" && /^<br ?\/?>/i.exec(state.src.slice(state.pos));
  if (!tag) return false;
  if (!silent) state.push("hardbreak", "br", 0);
  state.pos += tag[0].length;
  return true;
}

const markdown = markdownIt({ html: false, linkify: true, breaks: true }).use(spanRules);
markdown.inline.ruler.push("line_break_tag", lineBreakTag);
// File names such as main.py and README.md would count as hosts.
markdown.linkify.set({ fuzzyLink: false });

function toTree(token: Token): Tree {
  const attrs = Object.fromEntries(token.attrs?.map(([name, value]) => [name, `${value}`]) ?? []);
  switch (token.type) {
    case "text":
      return token.content;
    case "fence":
    case "code_block": {
      const language = token.info.trim().split(/\s/)[0] ?? "";
      return { tag: "fence", attrs: { language }, children: [token.content] };
    }
    case "marked":
    case "image":
      return { tag: token.type, attrs, children: [token.content] };
    default:
      return { tag: token.tag, attrs, children: token.content ? [token.content] : [] };
  }
}

export function parseBlocks(source: string, markers: Markers): Block[] {
  const blocks: Block[] = [];
  const open: Block[] = [];
  const tokens = markdown.parse(source, { markers });
  for (const token of tokens.flatMap((t) => (t.type === "inline" ? (t.children ?? []) : t))) {
    if (token.nesting === -1) {
      open.pop();
      continue;
    }
    const tree = toTree(token);
    const parent = open.at(-1);
    if (parent && token.nesting === 1 && open.length >= DEEPEST) {
      open.push(parent);
      continue;
    }
    if (tree) parent?.tree.children.push(tree);
    if (typeof tree === "string") continue;
    const [firstLine, endLine] = token.map ?? [0, 0];
    const block = { tree, firstLine, endLine, isFenced: token.type === "fence", inside: [] };
    if (!parent) blocks.push(block);
    else if (open.length < DEEPEST && HOLDS_BLOCKS.includes(parent.tree.tag))
      parent.inside.push(block);
    if (token.nesting === 1) open.push(block);
  }
  return blocks;
}
