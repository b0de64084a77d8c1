/**
 * Parses a growing text at a cost that depends on what is new, not on what came before.
 *
 * Blocks that no later text can change are settled: they are never parsed again and keep their
 * identity, so that the view skips them. A long fence, list or table is settled from its start too.
 */

import { type Block, type Branch, parseBlocks } from "./parse";
import type { Markers } from "./spans";

// A line's meaning can depend on the next one, as a table's header does.
const LOOKAHEAD_LINES = 2;
const LONG_BLOCK_LINES = 12;
/** The lines that must be repeated for the rest of a block to parse as that block. */
const OPENING_LINES: Record<string, number> = { fence: 1, table: 2, ul: 0, ol: 0 };
const AFTER_LINE_END = /(?<=\n|\r(?!\n))/;
const MAY_DEFINE_LINK = /^[\s>]*\[.+\]:/m;

function join(start: Branch | null, rest: Branch): Branch {
  if (!start) return rest;
  if (start.tag !== "table") return { ...start, children: [...start.children, ...rest.children] };
  const [head, body] = start.children as [Branch, Branch];
  const more = rest.children[1] as Branch | undefined;
  return more ? { ...start, children: [head, join(body, more)] } : start;
}

/** Code is highlighted a piece at a time while it grows, and in one piece once it is whole. */
function whole(block: Branch): Branch {
  return block.tag === "fence" ? { ...block, children: [block.children.join("")] } : block;
}

export class MarkdownStream {
  #text = "";
  #settled: Branch[] = [];
  /** The settled start of the block that `#tail` begins with. */
  #start: Branch | null = null;
  #tail = "";

  constructor(private markers: Markers) {}

  /** How many characters the next update must parse again. */
  get backlog(): number {
    return this.#tail.length;
  }

  /** The blocks of `text`, which is usually the previous text and some more. */
  update(text: string, finished: boolean): Branch[] {
    // A link's definition reaches back into settled blocks.
    if (!text.startsWith(this.#text) || (finished && MAY_DEFINE_LINK.test(text))) {
      [this.#text, this.#settled, this.#start, this.#tail] = ["", [], null, ""];
    }
    this.#tail += text.slice(this.#text.length);
    this.#text = text;

    const blocks = parseBlocks(this.#tail, this.markers);
    const trees = blocks.map(({ tree }, index) => (index ? tree : join(this.#start, tree)));
    if (finished) return [...this.#settled, ...trees.map(whole)];

    const lines = this.#tail.split(AFTER_LINE_END);
    const lastSafeLine = lines.length - 1 - LOOKAHEAD_LINES;
    const open = blocks.findLastIndex(({ firstLine }) => firstLine <= lastSafeLine);
    if (open > 0) {
      this.#settled.push(...trees.splice(0, open).map(whole));
      this.#start = null;
      this.#tail = lines.slice(blocks[open]?.firstLine).join("");
    } else if (blocks[0]) {
      this.#settleStartOf(blocks[0], lines, lastSafeLine);
    }
    return [...this.#settled, ...trees];
  }

  #settleStartOf(block: Block, lines: string[], lastSafeLine: number): void {
    const { tree, firstLine, endLine, itemLines } = block;
    const repeated = OPENING_LINES[tree.tag];
    const indentedCode = tree.tag === "fence" && !/^ {0,3}[`~]/.test(lines[firstLine] ?? "");
    if (repeated === undefined || indentedCode) return;
    const latest = Math.min(lastSafeLine, endLine - 1);
    const cut = repeated ? latest : (itemLines.findLast((line) => line <= latest) ?? 0);
    if (cut - firstLine < LONG_BLOCK_LINES) return;

    const tail = [...lines.slice(firstLine, firstLine + repeated), ...lines.slice(cut)].join("");
    const [start] = parseBlocks(lines.slice(0, cut).join(""), this.markers);
    // Out of its list, an item can read as a table's header.
    if (!start || parseBlocks(tail, this.markers)[0]?.tree.tag !== tree.tag) return;
    this.#start = join(this.#start, start.tree);
    this.#tail = tail;
  }
}
