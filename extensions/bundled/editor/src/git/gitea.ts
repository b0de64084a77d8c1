import { toBase64 } from "../bytes";
import { mapFew } from "../pace";
import {
  type Change,
  type Commit,
  type Committed,
  EXECUTABLE,
  PLAIN,
  type Provider,
} from "./provider";
import { common, escaped, type Listed, Service, treeOf, wasRefused, withFolders } from "./service";

type Page = { tree: Listed[] | null; total_count: number };

/** Gitea lists the whole tree again for each page, so a long one is asked for folder by folder. */
async function entriesOf(api: Service, tree: string, isRecursive = true): Promise<Listed[]> {
  const page = (number: number) =>
    api.json<Page>(`/git/trees/${tree}?recursive=${isRecursive}&page=${number}`);
  const first = await page(1);
  if (!first.tree?.length) return [];
  // The size of a page is the Gitea admin's choice.
  const more = Math.ceil(first.total_count / first.tree.length) - 1;
  if (isRecursive && more > 3) {
    const top = await entriesOf(api, tree, false);
    if (top.filter(({ type }) => type === "tree").length <= 4 * more)
      return withFolders(top, (sha) => entriesOf(api, sha));
  }
  const rest = await mapFew(
    Array.from({ length: more }, (_, index) => index + 2),
    page,
  );
  return [first, ...rest].flatMap((each) => each.tree ?? []);
}

async function headOf(api: Service, branch: string): Promise<string | null> {
  try {
    // This lists every reference that starts with the name.
    const found = [await api.json(`/git/refs/heads/${escaped(branch)}`)].flat();
    return found.find(({ ref }) => ref === `refs/heads/${branch}`)?.object.sha ?? null;
  } catch (error) {
    if (wasRefused(error, 404, 409)) return null;
    throw error;
  }
}

/** Each names the blob that it replaces, so Gitea refuses it if someone has changed that meanwhile. */
async function operationOf(api: Service, { path, from, before, after }: Change) {
  if (!after) return { operation: "delete", path, sha: before?.sha };
  // Gitea keeps a file's executable bit, and has no way to set a mode.
  if (after.mode !== (before?.mode === EXECUTABLE ? EXECUTABLE : PLAIN))
    throw new Error(`Gitea cannot give ${path} its mode, ${after.mode}. Commit that one with git.`);
  if (from && before?.sha === after.sha)
    return { operation: "rename", path, from_path: from, sha: before.sha };
  const content = toBase64(after.bytes ?? (await common(api).blob(after.sha)));
  return {
    operation: before ? "update" : "create",
    path,
    from_path: from,
    sha: before?.sha,
    content,
  };
}

async function commitTo(api: Service, commit: Commit): Promise<Committed> {
  const { branch, newBranch, parent, message, changes } = commit;
  const files = await mapFew(changes, (change) => operationOf(api, change));
  let target: object = { branch, new_branch: newBranch };
  if (newBranch && (await headOf(api, branch)) !== parent) {
    // `new_branch` would start from where the branch is now.
    await api.json("/branches", "POST", { new_branch_name: newBranch, old_ref_name: parent });
    target = { branch: newBranch };
  }
  const made = await api.json("/contents", "POST", { ...target, message, files });
  const stored = new Set(made.files?.map((file: Listed | null) => file?.sha));
  const isExact =
    made.commit.parents?.[0]?.sha === parent &&
    changes.every(({ after }) => !after || stored.has(after.sha));
  return { sha: made.commit.sha, isExact };
}

export function gitea(ctx: Switchboard.Context): Provider {
  const root = new Service(ctx, "gitea", "Gitea", "/api/v1");
  return {
    label: root.label,
    repositories: () => root.list("/user/repos?limit=50", "full_name"),
    open(repository) {
      const api = root.below(`/repos/${escaped(repository)}`);
      return {
        ...common(api),
        branches: () => api.list("/branches?limit=50", "name"),
        head: (branch) => headOf(api, branch),
        tree: async (commit) => treeOf(await entriesOf(api, commit)),
        archive: (commit) => api.fetch(`/archive/${commit}.tar.gz`),
        commit: (commit) => commitTo(api, commit),
      };
    },
  };
}
