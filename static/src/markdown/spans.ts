/** Finds text between the markers that extensions render, such as `$` for TeX, and leaves prices alone. */

import type { MarkdownIt, StateBlock, StateInline } from "markdown-it";

// Bounds the search for a closer, which would otherwise be quadratic in unclosed openers.
const LONGEST_INLINE = 4000;

/** Closers by opener. */
export type Markers = Record<string, string>;

/** markdown-it offers inline rules only the places where one of these characters stands. */
const OPENER = /^[!#$%&*+\-:<=>@[\\\]^_{}~][!-_{-~]{0,7}$/;

export function checkMarkers(open: unknown, close: unknown): void {
  const isCloser = typeof close === "string" && /^[!-_a-~]{1,8}$/.test(close);
  if (typeof open !== "string" || !OPENER.test(open) || !isCloser) {
    throw new Error(
      "A marker is up to 8 characters, and the opening one starts with one of !#$%&*+-:<=>@[\\]^_{}~",
    );
  }
}

function markerAt(
  { markers }: Record<string, unknown>,
  text: string,
  at: number,
): [string, string] | undefined {
  const found = Object.entries(markers as Markers).filter(([opener]) =>
    text.startsWith(opener, at),
  );
  return found.sort(([a], [b]) => b.length - a.length)[0];
}

/** A single character also stands in prices and shell commands. */
function isSpanOfOneCharacter(before: string, inside: string, after: string): boolean {
  return (
    !/[A-Za-z\d]/.test(before) && // R$12
    !/^\s|\s$|\n/.test(inside) && // $5 or $10
    !/[\dA-Z_{]/.test(after) && // $5-$10, $HOME/$USER
    !/^[\d.,]+(\s+\p{L}{2}|\*\*|[/-]$)/u.test(inside) // $5 or 10$
  );
}

function isSpan(opener: string, before: string, inside: string, after: string): boolean {
  if (!inside.trim() || inside.includes("`")) return false;
  if (opener.length === 1) return isSpanOfOneCharacter(before, inside, after);
  // `\[1\]` is also how Markdown escapes brackets.
  return opener !== "\\[" || /^\s|[\\^_=+<>]/.test(inside);
}

function findCloser(text: string, closer: string): number {
  let at = text.indexOf(closer);
  while (at > 0 && text[at - 1] === "\\") at = text.indexOf(closer, at + 1);
  return at;
}

const spanFields = (open: string, close: string, content: string) => ({
  content,
  attrs: Object.entries({ open, close }),
});

function inlineSpan(state: StateInline, silent: boolean): boolean {
  const { src, pos } = state;
  const found = markerAt(state.env, src, pos);
  if (!found) return false;
  const [opener, closer] = found;
  const start = pos + opener.length;
  const length = findCloser(
    src.slice(start, Math.min(state.posMax, start + LONGEST_INLINE)),
    closer,
  );
  if (length < 0) return false;
  const inside = src.slice(start, start + length);
  const end = start + length + closer.length;
  if (!isSpan(opener, src[pos - 1] ?? "", inside, src[end] ?? "")) return false;
  if (!silent) Object.assign(state.push("marked", "", 0), spanFields(opener, closer, inside));
  state.pos = end;
  return true;
}

/**
 * Like a fence, this needs no closer to begin, so that later text never changes what it is.
 * Unlike one it ends at a blank line, so that a stray `$$` cannot swallow an answer.
 */
function blockSpan(state: StateBlock, first: number, limit: number, silent: boolean): boolean {
  const lineAt = (line: number) =>
    state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]);
  const indentAt = (line: number) => (state.sCount[line] ?? 0) - state.blkIndent;
  const [opener = "", closer = ""] = markerAt(state.env, lineAt(first), 0) ?? [];
  const rest = lineAt(first).slice(opener.length);
  const standsAlone = opener.length > 1 && /^\s*($|\\begin)/.test(rest);
  if (!standsAlone || indentAt(first) >= 4 || rest.includes(closer)) return false;
  if (silent) return true;

  const lines = [rest];
  let next = first + 1;
  while (next < limit && !state.isEmpty(next) && indentAt(next) >= 0) {
    const line = lineAt(next++).trimEnd();
    const closed = line.replace(/[.,]$/, "").endsWith(closer);
    lines.push(closed ? line.replace(closer, () => "") : line);
    if (closed) break;
  }
  const token = state.push("marked", "", 0);
  Object.assign(token, spanFields(opener, closer, lines.join("\n").trim()), { map: [first, next] });
  state.line = next;
  return true;
}

export function spanRules(markdown: MarkdownIt): void {
  markdown.inline.ruler.before("escape", "marked", inlineSpan);
  markdown.block.ruler.before("fence", "marked", blockSpan, {
    alt: ["paragraph", "reference", "blockquote", "list"],
  });
}
