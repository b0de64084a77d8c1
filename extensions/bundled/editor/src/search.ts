import { readText } from "./bytes";
import { forEachGently } from "./pace";
import { matcherOf } from "./paths";
import type { Workspace } from "./workspace";

const MOST_MATCHES = 200;
const LARGEST_SEARCHED = 2_000_000;
const EXCERPT = 200;

export interface Match {
  path: string;
  line: number;
  excerpt: string;
}

/** Literal, since a pattern from a model could freeze the tab. Case counts if the text has a capital. */
export async function search(workspace: Workspace, wanted: string, within?: string) {
  const isWanted = matcherOf(within);
  const files = [...workspace.tree()].filter(
    ([path, { size }]) => isWanted(path) && size <= LARGEST_SEARCHED,
  );
  const contents = await workspace.contents.all(
    files.map(([, file]) => file),
    workspace.commit,
  );
  const flags = wanted === wanted.toLowerCase() ? "i" : "";
  const expression = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  const matches: Match[] = [];
  await forEachGently(contents, (bytes, index) => {
    const text = readText(bytes)?.text ?? "";
    if (!expression.test(text)) return true;
    for (const [number, line] of text.split("\n").entries()) {
      const at = line.search(expression);
      if (at < 0) continue;
      const start = line.length > EXCERPT ? Math.max(0, at - EXCERPT / 4) : 0;
      const excerpt = line.slice(start, start + EXCERPT).trim();
      matches.push({ path: files[index]?.[0] ?? "", line: number + 1, excerpt });
      if (matches.length > MOST_MATCHES) return false;
    }
    return true;
  });
  return { matches: matches.slice(0, MOST_MATCHES), hasMore: matches.length > MOST_MATCHES };
}
