/** A service takes seconds to list a large commit, so the last listing of each repository is kept. */

import { hashOf } from "../bytes";
import type { Repository, Tree } from "./provider";

// A service lists fewer than this in one quick request.
const FEWEST_FILES = 1000;
const MOST_KEPT = 8;
// With its quotes escaped, it must fit in a record.
const LONGEST = 7_000_000;
const PREFIX = "listing:";

type Row = [path: string, sha: string, mode: string, size: number];

/** Only ever a short cut: if one cannot be read or kept, the service is asked. */
export class Listings {
  #key: string;

  constructor(
    private records: Switchboard.Records,
    private repository: Repository,
    name: string,
  ) {
    this.#key = PREFIX + hashOf(name);
  }

  async tree(commit: string): Promise<Tree> {
    const kept = await this.#read(commit).catch(console.warn);
    if (kept) return kept;
    const tree = await this.repository.tree(commit);
    this.keep(commit, tree);
    return tree;
  }

  keep(commit: string, tree: Tree): void {
    if (tree.size >= FEWEST_FILES) this.#write(commit, tree).catch(console.warn);
  }

  async #read(commit: string): Promise<Tree | undefined> {
    const [entry] = await this.records.list(this.#key);
    const record = entry?.summary.commit === commit ? await this.records.get(this.#key) : null;
    if (record?.summary.commit !== commit) return;
    const rows: Row[] = JSON.parse(record.value);
    return new Map(rows.map(([path, sha, mode, size]) => [path, { sha, mode, size }]));
  }

  async #write(commit: string, tree: Tree): Promise<void> {
    const all = (await this.records.list(PREFIX)).sort((a, b) => b.summary.at - a.summary.at);
    const rows = [...tree].map(([path, { sha, mode, size }]): Row => [path, sha, mode, size]);
    // As one text, which the server need not take apart.
    const text = JSON.stringify(rows);
    if (text.length > LONGEST) return;
    const revision = all.find(({ key }) => key === this.#key)?.revision;
    await this.records.put(this.#key, text, { revision, summary: { commit, at: Date.now() } });
    for (const { key } of all.filter(({ key }) => key !== this.#key).slice(MOST_KEPT - 1))
      await this.records.remove(key);
  }
}
