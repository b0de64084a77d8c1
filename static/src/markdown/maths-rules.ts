/** Finds TeX between `$`, `$$`, `\(` and `\[`, and leaves prices alone. */

import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";

// Bounds the search for a closer, which would otherwise be quadratic in unclosed openers.
const LONGEST_INLINE = 4000;
const CLOSERS: Record<string, string> = { $$: "$$", "\\[": "\\]", "\\(": "\\)", $: "$" };

function isDollarMaths(before: string, tex: string, after: string): boolean {
  return (
    !/[A-Za-z\d]/.test(before) && // R$12
    !/^\s|\s$|\n/.test(tex) && // $5 or $10
    !/[\dA-Z_{]/.test(after) && // $5-$10, $HOME/$USER
    !/^[\d.,]+(\s+\p{L}{2}|\*\*|[/-]$)/u.test(tex) // $5 or 10$
  );
}

function isMaths(opener: string, before: string, tex: string, after: string): boolean {
  if (!tex.trim() || tex.includes("`")) return false;
  if (opener === "$") return isDollarMaths(before, tex, after);
  // `\[1\]` is also how Markdown escapes brackets.
  return opener !== "\\[" || /^\s|[\\^_=+<>]/.test(tex);
}

function findCloser(text: string, closer: string): number {
  let at = text.indexOf(closer);
  while (at > 0 && text[at - 1] === "\\") at = text.indexOf(closer, at + 1);
  return at;
}

function inlineMaths(state: StateInline, silent: boolean): boolean {
  const { src, pos } = state;
  if (src[pos] !== "$" && src[pos] !== "\\") return false;
  const found = Object.entries(CLOSERS).find(([opener]) => src.startsWith(opener, pos));
  if (!found) return false;
  const [opener, closer] = found;
  const start = pos + opener.length;
  const length = findCloser(
    src.slice(start, Math.min(state.posMax, start + LONGEST_INLINE)),
    closer,
  );
  if (length < 0) return false;
  const tex = src.slice(start, start + length);
  const end = start + length + closer.length;
  if (!isMaths(opener, src[pos - 1] ?? "", tex, src[end] ?? "")) return false;
  if (!silent) {
    const display = opener === "$$" || opener === "\\[";
    state.push(display ? "maths_display" : "maths", "", 0).content = tex;
  }
  state.pos = end;
  return true;
}

/**
 * Like a fence, this needs no closer to begin, so that later text never changes what it is.
 * Unlike one it ends at a blank line, so that a stray `$$` cannot swallow an answer.
 */
function blockMaths(state: StateBlock, first: number, limit: number, silent: boolean): boolean {
  const lineAt = (line: number) =>
    state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
  const indentAt = (line: number) => (state.sCount[line] ?? 0) - state.blkIndent;
  const opener = lineAt(first).match(/^(\$\$|\\\[)(?=\s*($|\\begin))/)?.[0];
  const closer = opener && CLOSERS[opener];
  if (!closer || indentAt(first) >= 4 || lineAt(first).includes(closer, 2)) return false;
  if (silent) return true;

  const lines = [lineAt(first).slice(2)];
  let next = first + 1;
  while (next < limit && !state.isEmpty(next) && indentAt(next) >= 0) {
    const line = lineAt(next++).trimEnd();
    const closed = line.replace(/[.,]$/, "").endsWith(closer);
    lines.push(closed ? line.replace(closer, () => "") : line);
    if (closed) break;
  }
  const token = state.push("maths_display", "", 0);
  token.content = lines.join("\n").trim();
  token.map = [first, next];
  state.line = next;
  return true;
}

export function mathsRules(markdown: MarkdownIt): void {
  markdown.inline.ruler.before("escape", "maths", inlineMaths);
  markdown.block.ruler.before("fence", "maths", blockMaths, {
    alt: ["paragraph", "reference", "blockquote", "list"],
  });
}
