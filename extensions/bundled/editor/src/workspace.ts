/** One branch as the editor has it: a commit, the user's changes above that, and the model's above those. */

import { signal } from "@preact/signals";
import { newQueue } from "../../_desk/src/work";
import type { Bytes } from "./bytes";
import { Edits } from "./edits";
import { Contents } from "./git/contents";
import { Listings } from "./git/listings";
import {
  applied,
  BranchMoved,
  type Change,
  type File,
  fileOf,
  isSame,
  type Repository,
  type Tree,
} from "./git/provider";
import { type Edit, LARGEST_EDIT, LAYERS, type Layer } from "./layers";
import { MARKER, rebased } from "./merge";
import { mapFew } from "./pace";
import { folderOf } from "./paths";

export interface Project {
  provider: "scratch" | "github" | "gitea";
  repository: string;
  branch: string;
}

export const keyOf = ({ provider, repository, branch }: Project) =>
  `${provider} ${repository} ${branch}`;

export class Workspace {
  /** Read by whatever shows the files, so that it is drawn again when they change. */
  readonly revision = signal(0);
  readonly contents: Contents;
  edits: Edits;
  commit: string | null = null;
  base: Tree = new Map();
  #inTurn = newQueue();
  #listings: Listings;

  constructor(
    public project: Project,
    readonly repository: Repository,
    private storage: Pick<Switchboard.Context["storage"], "user" | "records">,
  ) {
    this.contents = new Contents(repository);
    this.#listings = new Listings(
      storage.records,
      repository,
      `${project.provider} ${project.repository}`,
    );
    this.edits = this.#editsOf(project);
  }

  file(path: string, layer: Layer | "base" = "proposed"): File | null {
    const edit =
      (layer === "proposed" && this.edits.proposed.get(path)) ||
      (layer !== "base" && this.edits.working.get(path));
    return edit ? edit.file : (this.base.get(path) ?? null);
  }

  tree(layer: Layer = "proposed"): Tree {
    const working = applied(this.base, this.changes("working"));
    return layer === "working" ? working : applied(working, this.changes("proposed"));
  }

  /** What a layer changes in the one below it. A rename is one change. */
  changes(layer: Layer): Change[] {
    const edits = this.edits[layer];
    const all = [...edits].map(([path, { file, from }]): Change => {
      const isRename = from && file && edits.get(from)?.file === null && !this.#below(layer, path);
      return isRename
        ? { path, from, before: this.#below(layer, from), after: file }
        : { path, before: this.#below(layer, path), after: file };
    });
    const renamed = new Set(all.map(({ from }) => from));
    return all.filter(({ path }) => !renamed.has(path)).sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  hasConflict(change: Change): boolean {
    return pathsOf(change).some((path) => this.edits.working.get(path)?.hasConflict);
  }

  write(layer: Layer, path: string, bytes: Bytes): void {
    if (bytes.length > LARGEST_EDIT)
      throw new Error(`${path} is over 700 kB, too large to edit here.`);
    const existing = this.file(path, layer);
    if (!existing) this.#checkFree(layer, [path]);
    this.#put(layer, path, fileOf(bytes, (existing ?? this.file(path, "base"))?.mode));
    this.#changed();
  }

  /** A file or a folder. Without `to`, deletes it. */
  move(layer: Layer, path: string, to?: string): void {
    const isWithin = (each: string) => each === path || each.startsWith(`${path}/`);
    const moving = [...this.tree(layer)].filter(([each]) => isWithin(each));
    if (layer === "working" && [...this.edits.proposed.keys()].some(isWithin))
      throw new Error(`Accept or reject what is proposed for ${path} first.`);
    if (moving.length === 0) throw new Error(`There is no ${path} in the project.`);
    const target = (each: string) => to + each.slice(path.length);
    if (to)
      this.#checkFree(
        layer,
        moving.map(([each]) => target(each)),
      );
    for (const [each, file] of moving) {
      if (to)
        this.#put(layer, target(each), file, { from: this.edits[layer].get(each)?.from ?? each });
      this.#put(layer, each, null);
    }
    this.#changed();
  }

  accept(changes: Change[]): void {
    for (const change of changes) {
      const { path, from, after } = change;
      const hasConflict = pathsOf(change).some(
        (each) => this.edits.proposed.get(each)?.hasConflict,
      );
      const origin = from && { from: this.edits.working.get(from)?.from ?? from };
      this.#put("working", path, after, { ...origin, ...(hasConflict && { hasConflict }) });
      if (from) this.#put("working", from, null);
    }
    this.discard("proposed", changes);
  }

  discard(layer: Layer, changes: Change[]): void {
    const paths = changes.flatMap(pathsOf);
    if (layer === "working" && paths.some((path) => this.edits.proposed.has(path)))
      throw new Error("Accept or reject what is proposed for this file first.");
    for (const path of paths) this.edits.put(layer, path, null);
    this.#changed();
  }

  async resolve(change: Change): Promise<void> {
    if ((await this.contents.text(change.after))?.text.split("\n").includes(MARKER))
      throw new Error(`${change.path} still has a line “${MARKER}”.`);
    for (const path of pathsOf(change))
      this.#put("working", path, this.file(path, "working"), { hasConflict: false });
    this.#changed();
  }

  /** Goes to the branch's latest commit, and carries the edits over. */
  pull(): Promise<void> {
    return this.#inTurn(async () => {
      // The branch may have been deleted, and its edits can still go to a new one.
      const { edit } = this.edits.all()[0] ?? {};
      const head = (await this.repository.head(this.project.branch)) ?? edit?.commit ?? this.commit;
      await this.#rebase(
        head,
        head && head !== this.commit ? await this.#listings.tree(head) : this.base,
      );
    });
  }

  /** Another tab may have edited or committed. */
  async catchUp(): Promise<void> {
    const mayHaveMoved = await this.#inTurn(async () => {
      const before = [...this.edits.working.keys()];
      this.edits.load();
      return (
        // Asking this one costs nothing.
        (this.project.provider === "scratch" &&
          (await this.repository.head(this.project.branch)) !== this.commit) ||
        before.some((path) => !this.edits.working.has(path)) ||
        this.edits.all().some(({ path, edit }) => edit.was !== (this.base.get(path)?.sha ?? null))
      );
    });
    if (mayHaveMoved) await this.pull();
  }

  commitChanges(changes: Change[], message: string, newBranch?: string): Promise<string> {
    return this.#inTurn(async () => {
      const { branch } = this.project;
      const conflicted = changes.find((change) => this.hasConflict(change));
      if (changes.length === 0) throw new Error("There is nothing to commit.");
      if (conflicted)
        throw new Error(`${conflicted.path} has a conflict, which must be resolved first.`);
      if (newBranch && !this.commit) throw new Error(`The first commit must go to ${branch}.`);
      if (!newBranch && (await this.repository.head(branch)) !== this.commit)
        throw new BranchMoved(branch);
      const made = await this.repository.commit({
        branch,
        newBranch,
        parent: this.commit,
        message,
        changes,
        inUse: this.edits.all().flatMap(({ edit }) => edit.file?.sha ?? []),
      });
      if (newBranch) this.#moveEditsTo({ ...this.project, branch: newBranch });
      const settled = changes.map((each) => ({
        ...each,
        after: each.after && this.contents.settled(each.after),
      }));
      const tree = made.isExact ? applied(this.base, settled) : await this.#listings.tree(made.sha);
      if (made.isExact) this.#listings.keep(made.sha, tree);
      this.#startFrom(tree, changes);
      await this.#rebase(made.sha, tree);
      await this.edits.save();
      return made.sha;
    });
  }

  /** What was typed or proposed during a commit follows on from that commit, and needs no merge. */
  #startFrom(tree: Tree, committed: Change[]): void {
    for (const change of committed)
      for (const path of pathsOf(change))
        for (const layer of LAYERS) {
          const edit = this.edits[layer].get(path);
          const isDone =
            layer === "working" && isSame(edit?.file, path === change.path ? change.after : null);
          if (edit)
            this.edits.put(
              layer,
              path,
              isDone ? null : { ...edit, was: tree.get(path)?.sha ?? null },
            );
        }
  }

  async #rebase(commit: string | null, tree: Tree): Promise<void> {
    const results = new Map<Edit, Edit>();
    const all = () => this.edits.all();
    // The user may go on typing while files are fetched.
    for (let due = all(); due.length > 0; due = all().filter(({ edit }) => !results.has(edit)))
      await mapFew(due, async ({ path, edit }) => {
        results.set(edit, await rebased(this.contents, edit, tree.get(path) ?? null));
      });
    [this.commit, this.base] = [commit, tree];
    for (const { layer, path, edit } of all()) {
      const { file, hasConflict } = results.get(edit) as Edit;
      const isCurrent =
        file === edit.file &&
        edit.was === (tree.get(path)?.sha ?? null) &&
        !isSame(file, this.#below(layer, path));
      if (!isCurrent) this.#put(layer, path, file, { hasConflict });
    }
    this.#changed();
  }

  #moveEditsTo(project: Project): void {
    const [old, next] = [this.edits, this.#editsOf(project)];
    for (const { layer, path, edit } of old.all()) {
      next.put(layer, path, edit);
      old.put(layer, path, null);
    }
    [this.project, this.edits] = [project, next];
    void next.save().then(() => old.save());
  }

  #editsOf(project: Project): Edits {
    return new Edits(this.storage.user, keyOf(project), this.contents, () => {
      this.#changed();
      // They may start from a later commit. The next tool call or pull reports a failure.
      this.catchUp().catch(console.warn);
    });
  }

  #below(layer: Layer, path: string): File | null {
    return this.file(path, layer === "working" ? "base" : "working");
  }

  #put(layer: Layer, path: string, file: File | null, marks: Partial<Edit> = {}): void {
    const was = this.base.get(path)?.sha ?? null;
    const edit = { ...this.edits[layer].get(path), ...marks, file, was, commit: this.commit };
    this.edits.put(layer, path, isSame(file, this.#below(layer, path)) ? null : edit);
    const above = layer === "working" && this.edits.proposed.get(path);
    if (above && isSame(above.file, file)) this.edits.put("proposed", path, null);
  }

  #checkFree(layer: Layer, paths: string[]): void {
    const tree = this.tree(layer);
    const folders = new Set([...tree.keys()].flatMap(foldersAbove));
    for (const path of paths) {
      const taken = folders.has(path)
        ? path
        : [path, ...foldersAbove(path)].find((each) => tree.has(each));
      if (taken) throw new Error(`${taken} is already there.`);
    }
  }

  #changed(): void {
    this.revision.value = this.revision.peek() + 1;
  }
}

export const pathsOf = ({ path, from }: Change) => (from ? [path, from] : [path]);

export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder ? [folder, ...foldersAbove(folder)] : [];
}

export function kindOf({ from, before, after }: Change) {
  if (from) return "renamed";
  if (!after) return "deleted";
  return before ? "modified" : "added";
}
