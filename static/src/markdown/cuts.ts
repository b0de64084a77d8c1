/** Finds what can be left out of a growing text, so that the rest of it still parses as it would have. */

import type { Block } from "./parse";

// A line's meaning can depend on the next one, as a table's header does.
const LOOKAHEAD_LINES = 2;
const LONG_BLOCK_LINES = 12;
const LONG_TEXT = 1200;
const BLANK = /^[\s>]*$/;
const INDENT = /^[\s>]*/;
const MARKERS = /^(?:[\s>]|[-*+]\s|\d+[.)]\s)*/;
const TO_ANY_LETTER = /^.+(?=[\p{L}\p{N}\p{So}])/su;
/** Each ends at the last place of its kind before a word, where no other block can begin. */
const WAYS_TO_CUT = [
  /^.*\n[ \t>]*(?=[*_"“「]*\p{L})/su,
  /^.*(?:[.!?] |[。！？])(?=\p{L})/su,
  /^.*[ ，、](?=\p{L})/su,
  TO_ANY_LETTER,
];

export interface Cut {
  /** A block of the text, then one inside that, and so on. What comes before each is left out. */
  path: Block[];
  /** The numbers of the lines that stay. */
  kept: number[];
  /** Those lines. */
  rest: string;
  /** The text up to the cut, if that is within the path's last block. */
  before?: string;
  /** It changes how the text reads, so the finished text is parsed again. */
  isRough?: boolean;
}

function pathTo(blocks: Block[], line: number): Block[] {
  const block = blocks.findLast(({ firstLine }) => firstLine <= line);
  return block ? [block, ...pathTo(block.inside, line)] : [];
}

/** The lines that open each block of the path, and all from `first` on. */
function linesToKeep(path: Block[], lines: string[], first: number): number[] {
  const openings = path.flatMap(({ tree, firstLine }, depth) => [
    ...(depth > 0 && BLANK.test(lines[firstLine - 1] ?? ".") ? [firstLine - 1] : []),
    firstLine,
    ...(tree.tag === "table" ? [firstLine + 1] : []),
  ]);
  return [...lines.keys()].filter((line) => line >= first || openings.includes(line));
}

const pick = (lines: string[], kept: number[]) => kept.map((line) => lines[line]).join("");

/** Cuts a very long paragraph at the end of the text. Within a line that shows, so it waits longer. */
function paragraphCut(blocks: Block[], lines: string[]): Cut | undefined {
  const path = pathTo(blocks, lines.length);
  const last = path.at(-1);
  if (last?.tree.tag !== "p") return;
  const { firstLine, endLine } = last;
  const paragraph = lines.slice(firstLine, endLine).join("");
  const start = WAYS_TO_CUT.slice(0, Math.floor(paragraph.length / LONG_TEXT))
    .map((way) => way.exec(paragraph)?.[0] ?? "")
    .find((each) => each.length > LONG_TEXT / 2);
  if (!start) return;
  const kept = linesToKeep(path, lines, firstLine).filter((line) => line <= firstLine);
  const after = MARKERS.exec(paragraph) + lines.slice(firstLine).join("").slice(start.length);
  const before = lines.slice(0, firstLine).join("") + start;
  return { path, kept, rest: pick(lines, kept.slice(0, -1)) + after, before, isRough: true };
}

/** Cuts an endless line of code, such as minified data, which then shows as several. */
function codeLineCut(blocks: Block[], lines: string[]): Cut | undefined {
  const [path, line, number] = [pathTo(blocks, lines.length), lines.at(-1) ?? "", lines.length - 1];
  const last = path.at(-1);
  if (!last?.isFenced || last.firstLine === number || line.length < 2 * LONG_TEXT) return;
  const start = TO_ANY_LETTER.exec(line)?.[0] ?? "";
  if (start.length < LONG_TEXT) return;
  const kept = linesToKeep(path, lines, lines.length);
  const rest = pick(lines, kept) + INDENT.exec(line) + line.slice(start.length);
  return { path, kept, rest, before: lines.slice(0, -1).join("") + start, isRough: true };
}

function lineCut(path: Block[], lines: string[], lastSafeLine: number): Cut | undefined {
  const { isFenced, firstLine, endLine } = path.at(-1) as Block;
  const latest = Math.min(lastSafeLine, endLine - 1);
  const isInCode = isFenced && latest - firstLine > LONG_BLOCK_LINES;
  const first = isInCode ? latest : firstLine;
  const kept = linesToKeep(path, lines, first);
  const rest = pick(lines, kept);
  const savedLines = lines.length - kept.length;
  const isLong = savedLines >= LONG_BLOCK_LINES || lines.join("").length - rest.length >= LONG_TEXT;
  if (path.length > 1 ? !isLong : savedLines === 0) return;
  return { path, kept, rest, before: isInCode ? lines.slice(0, first).join("") : undefined };
}

/** The cuts that are worth trying, best first. Only a parse of its rest shows that one is sound. */
export function* cutsOf(text: string, blocks: Block[]): Generator<Cut | undefined> {
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  yield paragraphCut(blocks, lines) ?? codeLineCut(blocks, lines);
  const lastSafeLine = lines.length - 1 - LOOKAHEAD_LINES;
  for (const path = pathTo(blocks, lastSafeLine); path.length > 0; path.pop()) {
    yield lineCut([...path], lines, lastSafeLine);
  }
}
