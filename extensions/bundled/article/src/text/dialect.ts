/** The Markdown that is read: CommonMark, GitHub's additions and footnotes. Other dialects are set aside whole. */

import markdownIt, { type StateBlock, type StateInline } from "markdown-it";

export type Footnotes = Map<string, { source: string; isCited: boolean }>;

// Maths, wiki links, template tags, callouts and Pandoc's citations.
const FOREIGN_SPAN =
  /\$\$[^$]{1,2000}\$\$|\$(?=\S)[^$\n`]{1,500}(?<=[^\s\\])\$(?!\d)|\\\(.{1,500}?\\\)|!?\[\[.{1,300}?\]\](?!\()|\{[{%].{1,500}?[}%]\}|\[![A-Za-z]+\].*\n?|\[@[^\]\n]{1,200}\](?![([])|\^\[[^\]\n]{1,500}\]/y;
// Maths, containers and admonitions, whose lines must not be joined.
const FOREIGN_BLOCK = /^(\$\$|\\\[$|\\begin\{|:::|!!! |\?\?\? |\*\[.+\]:)/;

const lineAt = (state: StateBlock, line: number) =>
  state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
const indentAt = (state: StateBlock, line: number) => (state.sCount[line] ?? 0) - state.blkIndent;
const footnotesOf = (state: StateBlock | StateInline) => state.env.footnotes as Footnotes;

function footnoteDefinition(state: StateBlock, first: number, limit: number, silent: boolean) {
  const [, label, text] = /^\[\^([^\]\s]+)\]:\s*(.*)/.exec(lineAt(state, first)) ?? [];
  if (!label || indentAt(state, first) >= 4 || footnotesOf(state).has(label)) return false;
  if (silent) return true;
  let end = first + 1;
  for (let line = end; line < limit; line++) {
    if (state.isEmpty(line)) continue;
    const runsOn = line === end && !/^(\[.+\]:|[#>*+-]|```)/.test(lineAt(state, line));
    if (indentAt(state, line) < 4 && !runsOn) break;
    end = line + 1;
  }
  const rest = state.getLines(first + 1, end, state.blkIndent + 4, false);
  footnotesOf(state).set(label, { source: `${text}\n${rest}`.trim(), isCited: false });
  state.line = end;
  return true;
}

function footnoteMark(state: StateInline, silent: boolean): boolean {
  if (!state.src.startsWith("[^", state.pos)) return false;
  const ahead = state.src.slice(state.pos, Math.min(state.posMax, state.pos + 200));
  const [mark, label = ""] = /^\[\^([^\]\s]+)\]/.exec(ahead) ?? [];
  if (!mark) return false;
  const footnote = footnotesOf(state).get(label);
  if (!silent) {
    state.push(footnote ? "citation" : "html_inline", "", 0).content = footnote?.source ?? mark;
    if (footnote) footnote.isCited = true;
  }
  state.pos += mark.length;
  return true;
}

function foreignSpan(state: StateInline, silent: boolean): boolean {
  FOREIGN_SPAN.lastIndex = state.pos;
  const [span] = FOREIGN_SPAN.exec(state.src) ?? [];
  if (!span || state.pos + span.length > state.posMax) return false;
  if (!silent) state.push("html_inline", "", 0).content = span;
  state.pos += span.length;
  return true;
}

function foreignBlock(state: StateBlock, first: number, limit: number): boolean {
  const startsDefinition = first + 1 < limit && /^: /.test(lineAt(state, first + 1));
  if (!FOREIGN_BLOCK.test(lineAt(state, first)) && !startsDefinition) return false;
  if (lineAt(state, first) === "\\[" && state.isEmpty(first + 1)) return false;
  let end = first + 1;
  while (end < limit && !state.isEmpty(end) && indentAt(state, end) >= 0) end++;
  state.push("html_block", "", 0).content = state.getLines(first, end, state.blkIndent, false);
  state.line = end;
  return true;
}

export const markdown = markdownIt({ html: true, linkify: true });
// File names such as README.md would count as hosts.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.core.ruler.disable("strip_references");
markdown.block.ruler.before("reference", "footnote", footnoteDefinition, {
  alt: ["paragraph", "reference"],
});
markdown.block.ruler.before("lheading", "foreign", foreignBlock);
markdown.inline.ruler.before("escape", "foreign", foreignSpan);
markdown.inline.ruler.before("link", "footnote", footnoteMark);
