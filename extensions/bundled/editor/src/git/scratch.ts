/** A project kept in the user's account. It has one branch, and remembers only its last commit. */

import { fromBase64, hashOf, toBase64 } from "../bytes";
import { applied, type Commit, type File, type Provider, type Repository } from "./provider";
import { Refused } from "./service";

const HEAD = "scratch head";
const BLOB = "scratch blob ";

interface Head {
  sha: string;
  files: [string, File][];
  revision?: string;
}

export function scratch({ storage: { user: storage } }: Switchboard.Context): Provider {
  const head = (): Head | null => storage.get(HEAD, null);

  async function commit({ parent, changes, newBranch, inUse }: Commit) {
    if (newBranch) throw new Error("The scratch project has no other branches.");
    for (const { after } of changes) {
      if (!after?.bytes) continue;
      await storage.set(BLOB + after.sha, toBase64(after.bytes));
    }
    const before = head();
    const tree = applied(new Map(before?.files), changes);
    const files = [...tree].map(([path, { sha, mode, size }]) => [path, { sha, mode, size }]);
    const sha = hashOf(JSON.stringify(files));
    // This one write is the commit.
    const isMade =
      (before?.sha ?? null) === parent &&
      (await storage.update(
        { [HEAD]: { sha, files, revision: sha } },
        { [HEAD]: before?.revision ?? null },
      ));
    if (!isMade)
      throw new Error(
        "Nothing was committed, because another device has just committed. Try again.",
      );
    const used = new Set([...tree.values()].map((file) => BLOB + file.sha));
    for (const sha of inUse) used.add(BLOB + sha);
    for (const key of storage.keys())
      if (key.startsWith(BLOB) && !used.has(key)) await storage.remove(key);
    return { sha, isExact: true };
  }

  const repository: Repository = {
    defaultBranch: async () => "main",
    branches: async () => ["main"],
    head: async () => head()?.sha ?? null,
    tree: async () => new Map(head()?.files),
    async blob(sha) {
      const stored = storage.get(BLOB + sha, null);
      if (stored === null) throw new Refused("That version of the file is no longer kept.", 404);
      return fromBase64(stored);
    },
    commit,
  };
  return { label: "Scratch", repositories: async () => [], open: () => repository };
}
