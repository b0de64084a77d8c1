/** What the editor needs of a place that keeps a repository. */

import { type Bytes, blobSha } from "../bytes";

export const PLAIN = "100644";
export const EXECUTABLE = "100755";
export const LINK = "120000";
export const SUBMODULE = "160000";

export interface File {
  sha: string;
  mode: string;
  size: number;
  /** Present when the provider may not have them. */
  bytes?: Bytes;
}

export type Tree = Map<string, File>;

export interface Change {
  path: string;
  /** Where it was, if it has been renamed. */
  from?: string;
  before: File | null;
  after: File | null;
}

export interface Commit {
  branch: string;
  /** Null in an empty repository. */
  parent: string | null;
  newBranch?: string;
  message: string;
  changes: Change[];
  /** The blobs that uncommitted work may still refer to. */
  inUse: string[];
}

export interface Committed {
  sha: string;
  /** Whether its tree is known to be the parent's with just these changes. */
  isExact: boolean;
}

export interface Repository {
  defaultBranch(): Promise<string>;
  branches(): Promise<string[]>;
  /** Null if there is no such branch. */
  head(branch: string): Promise<string | null>;
  tree(commit: string): Promise<Tree>;
  blob(sha: string): Promise<Bytes>;
  /** A gzipped tar. Attributes can leave files out of it, or change them. */
  archive?(commit: string): Promise<Response>;
  /** All the changes or none. It never discards a commit that the branch has gained. */
  commit(commit: Commit): Promise<Committed>;
  /** Returns its address. */
  pullRequest?(request: {
    head: string;
    base: string;
    title: string;
    body: string;
  }): Promise<string>;
}

export interface Provider {
  label: string;
  /** As `OWNER/NAME`. */
  repositories(): Promise<string[]>;
  open(repository: string): Repository;
}

export class BranchMoved extends Error {
  constructor(branch: string) {
    super(
      `Nothing was committed, because ${branch} has changed since it was opened. Pull its changes first, or commit to a new branch.`,
    );
  }
}

export const fileOf = (bytes: Bytes, mode = PLAIN): File => ({
  sha: blobSha(bytes),
  mode,
  size: bytes.length,
  bytes,
});

export const isSame = (a?: File | null, b?: File | null) =>
  a?.sha === b?.sha && a?.mode === b?.mode;

export function applied(tree: Tree, changes: Change[]): Tree {
  const result = new Map(tree);
  for (const { path, from, after } of changes) if (from || !after) result.delete(from ?? path);
  for (const { path, after } of changes) if (after) result.set(path, after);
  return result;
}
