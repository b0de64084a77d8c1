/**
 * Parses a growing text at a cost that depends on what is new, not on what came before.
 *
 * Blocks that no later text can change are settled: they are never parsed again and keep their
 * identity, so that the view skips them. That holds inside a long list, quotation, table or fence
 * too, of which only the opening line is parsed again. A very long paragraph or line of code is cut
 * into several until the text is finished.
 */

import { type Cut, cutsOf } from "./cuts";
import { type Block, parseBlocks, type Tree } from "./parse";
import type { Markers } from "./spans";

const MAY_DEFINE_LINK = /^[ \t>*+\d.)-]*\[.+\]:/m;

/** What is known of the children of the text, or of a block that is still open. */
interface Level {
  settled: Tree[];
  /** How many children come of the opening lines alone. The next is the next level's block. */
  repeated: number;
}

const NOTHING: Level = { settled: [], repeated: 0 };

const treesOf = (blocks: Block[]) => blocks.map(({ tree }) => tree);

function join([level, ...deeper]: Level[], parsed: Tree[]): Tree[] {
  if (!level) return parsed;
  const fresh = parsed.slice(level.repeated);
  const [open] = fresh;
  if (typeof open === "object") fresh[0] = { ...open, children: join(deeper, open.children) };
  return level.settled.concat(fresh);
}

/** Code is highlighted a piece at a time while it grows, and in one piece once it is whole. */
function whole(tree: Tree): Tree {
  if (typeof tree === "string") return tree;
  const children = tree.tag === "fence" ? [tree.children.join("")] : tree.children.map(whole);
  const isSame = tree.children.every((child, index) => child === children[index]);
  return isSame ? tree : { ...tree, children };
}

/** Where each block of the path stands among its siblings in another parse, if all are there. */
function find(path: Block[], blocks: Block[], lineOf = (line: number) => line) {
  const places: { index: number; block: Block }[] = [];
  for (const { tree, firstLine } of path) {
    const siblings = places.at(-1)?.block.inside ?? blocks;
    const index = siblings.findIndex((each) => each.firstLine === lineOf(firstLine));
    const block = siblings[index];
    if (block?.tree.tag !== tree.tag) return null;
    places.push({ index, block });
  }
  return places;
}

export class MarkdownStream {
  #text = "";
  #levels: Level[] = [];
  /** What is not settled, after the lines that open the blocks that it is in. */
  #tail = "";
  #hasRoughCut = false;

  constructor(private markers: Markers) {}

  /** How many characters the next update must parse again. */
  get backlog(): number {
    return this.#tail.length;
  }

  /** The blocks of `text`, which is usually the previous text and some more. */
  update(text: string, finished: boolean): Tree[] {
    // A link's definition reaches back into settled blocks.
    const isStale = finished && (this.#hasRoughCut || MAY_DEFINE_LINK.test(text));
    // Far quicker than `startsWith`, which compares a character at a time.
    if (isStale || text.slice(0, this.#text.length) !== this.#text) {
      [this.#text, this.#levels, this.#tail, this.#hasRoughCut] = ["", [], "", false];
    }
    this.#tail += text.slice(this.#text.length);
    this.#text = text;

    const blocks = parseBlocks(this.#tail, this.markers);
    if (finished) return join(this.#levels, treesOf(blocks)).map(whole);
    const rest = this.#settle(blocks);
    return join(this.#levels, treesOf(rest));
  }

  /** Makes the best cut that is sound, and returns the blocks of the tail that is left. */
  #settle(blocks: Block[]): Block[] {
    for (const cut of cutsOf(this.#tail, blocks)) {
      if (!cut) continue;
      const rest = parseBlocks(cut.rest, this.markers);
      const levels = this.#levelsAfter(cut, blocks, rest);
      if (!levels) continue;
      [this.#levels, this.#tail] = [levels, cut.rest];
      this.#hasRoughCut ||= Boolean(cut.isRough);
      return rest;
    }
    return blocks;
  }

  #levelsAfter({ path, kept, before }: Cut, blocks: Block[], rest: Block[]): Level[] | null {
    const places = find(path, rest, (line) => kept.indexOf(line));
    if (!places) return null;
    const levels: Level[] = [];
    let [known, siblings] = [this.#levels, blocks];
    for (const [depth, block] of path.entries()) {
      const [{ settled, repeated } = NOTHING, ...deeper] = known;
      const index = siblings.indexOf(block);
      if (index < repeated) return null;
      const passed = join(known, treesOf(siblings.slice(0, index))).slice(settled.length);
      levels.push({
        settled: settled.concat(passed.map(whole)),
        repeated: places[depth]?.index ?? 0,
      });
      [known, siblings] = [index === repeated ? deeper : [], block.inside];
    }
    if (before === undefined) return [...levels, ...known];

    const start = find(path, parseBlocks(before, this.markers))?.at(-1)?.block.tree;
    if (start?.tag === "fence") {
      return [
        ...levels,
        { settled: (known[0]?.settled ?? []).concat(start.children), repeated: 0 },
      ];
    }
    if (start) levels.at(-1)?.settled.push({ ...start, attrs: { cut: "" } });
    return start ? levels : null;
  }
}
