/**
 * Parses a growing text at a cost that depends on what is new, not on what came before.
 *
 * Blocks that no later text can change are settled: they are never parsed again and keep their
 * identity, so that the view skips them. A long fence, list or table is settled from its start too.
 * A very long paragraph is cut into several until the text is finished.
 */

import { type Block, type Branch, parseBlocks } from "./parse";
import type { Markers } from "./spans";

// A line's meaning can depend on the next one, as a table's header does.
const LOOKAHEAD_LINES = 2;
const LONG_BLOCK_LINES = 12;
/** The lines that must be repeated for the rest of a block to parse as that block. */
const OPENING_LINES: Record<string, number> = { fence: 1, table: 2, ul: 0, ol: 0 };
const AFTER_LINE_END = /(?<=\n|\r(?!\n))/;
const LONG_PARAGRAPH = 1200;
/** Each ends at the last place of its kind before a word, where no other block can begin. */
const TO_LINE_END = /^.*\n(?=\p{L})/su;
const TO_SENTENCE_END = /^.*(?:[.!?] |[。！？])(?=\p{L})/su;
const TO_WORD_END = /^.*[ ，、](?=\p{L})/su;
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

/** A cut within a line shows, so it waits for longer than any usual paragraph is. */
function startToCut(paragraph: string): string | undefined {
  const ways = [TO_LINE_END, TO_SENTENCE_END, TO_WORD_END];
  const allowed = ways.slice(0, Math.floor(paragraph.length / LONG_PARAGRAPH));
  return allowed.map((way) => way.exec(paragraph)?.[0]).find(Boolean);
}

export class MarkdownStream {
  #text = "";
  #settled: Branch[] = [];
  /** The settled start of the block that `#tail` begins with. */
  #start: Branch | null = null;
  #tail = "";
  /** Emphasis or a link may have reached across the cut. */
  #hasCutParagraph = false;

  constructor(private markers: Markers) {}

  /** How many characters the next update must parse again. */
  get backlog(): number {
    return this.#tail.length;
  }

  /** The blocks of `text`, which is usually the previous text and some more. */
  update(text: string, finished: boolean): Branch[] {
    // A link's definition reaches back into settled blocks.
    const isStale = finished && (this.#hasCutParagraph || MAY_DEFINE_LINK.test(text));
    if (isStale || !text.startsWith(this.#text)) {
      this.#hasCutParagraph = false;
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
    if (this.#cutParagraph(blocks, trees, lines)) return this.update(text, false);
    if (open > 0) {
      this.#settled.push(...trees.splice(0, open).map(whole));
      this.#start = null;
      this.#tail = lines.slice(blocks[open]?.firstLine).join("");
    } else if (blocks[0]) {
      this.#settleStartOf(blocks[0], lines, lastSafeLine);
    }
    return [...this.#settled, ...trees];
  }

  /** Settles the start of a long paragraph at the end of the text, and all before it. */
  #cutParagraph(blocks: Block[], trees: Branch[], lines: string[]): boolean {
    const last = blocks.at(-1);
    if (last?.tree.tag !== "p") return false;
    const start = startToCut(lines.slice(last.firstLine, last.endLine).join(""));
    const [piece] = start ? parseBlocks(start, this.markers) : [];
    if (!start || !piece) return false;
    this.#settled.push(...trees.slice(0, -1).map(whole), { ...piece.tree, attrs: { cut: "" } });
    this.#tail = lines.slice(last.firstLine).join("").slice(start.length);
    this.#start = null;
    this.#hasCutParagraph = true;
    return true;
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
