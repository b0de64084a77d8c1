import { toBase64 } from "../bytes";
import { BranchMoved, type Change, type Commit, PLAIN, type Provider, SUBMODULE } from "./provider";
import { common, escaped, type Listed, Service, treeOf, wasRefused, withFolders } from "./service";

/** GitHub cuts a long listing short, and then each folder has to be asked for by itself. */
async function entriesOf(api: Service, tree: string): Promise<Listed[]> {
  const whole = await api.json(`/git/trees/${tree}?recursive=1`);
  if (!whole.truncated) return whole.tree;
  const top = await api.json<{ tree: Listed[]; truncated: boolean }>(`/git/trees/${tree}`);
  if (top.truncated) throw new Error("A folder has more files than GitHub will list.");
  return withFolders(top.tree, (sha) => entriesOf(api, sha));
}

async function headOf(api: Service, branch: string): Promise<string | null> {
  try {
    return (await api.json(`/git/ref/heads/${escaped(branch)}`)).object.sha;
  } catch (error) {
    if (wasRefused(error, 404, 409)) return null;
    throw error;
  }
}

const treeShaOf = async (api: Service, commit: string): Promise<string> =>
  (await api.json(`/git/commits/${commit}`)).tree.sha;

async function newTree(api: Service, parent: string, changes: Change[]): Promise<string> {
  const tree = [];
  // One at a time, as GitHub asks of requests that write.
  for (const { path, from, before, after } of changes) {
    const type = (after ?? before)?.mode === SUBMODULE ? "commit" : "blob";
    if (from || !after) tree.push({ path: from ?? path, mode: before?.mode, type, sha: null });
    if (after?.bytes)
      await api.json("/git/blobs", "POST", { content: toBase64(after.bytes), encoding: "base64" });
    if (after) tree.push({ path, mode: after.mode, type, sha: after.sha });
  }
  return (await api.json("/git/trees", "POST", { base_tree: await treeShaOf(api, parent), tree }))
    .sha;
}

/** In an empty repository, only the contents API works, and it takes one file. */
async function commitFirst(api: Service, commit: Commit): Promise<string> {
  const { branch, message, changes } = commit;
  const first = changes.find(({ after }) => after?.mode === PLAIN);
  if (!first?.after?.bytes) throw new Error("The first commit needs an ordinary file.");
  const fields = { message, content: toBase64(first.after.bytes), branch };
  const parent = (await api.json(`/contents/${escaped(first.path)}`, "PUT", fields)).commit.sha;
  const rest = changes.filter((change) => change !== first);
  return rest.length > 0 ? commitOn(api, parent, { ...commit, changes: rest }) : parent;
}

async function commitOn(api: Service, parent: string, commit: Commit): Promise<string> {
  const { branch, newBranch, message, changes } = commit;
  const tree = await newTree(api, parent, changes);
  const { sha } = await api.json("/git/commits", "POST", { message, tree, parents: [parent] });
  try {
    if (newBranch) await api.json("/git/refs", "POST", { ref: `refs/heads/${newBranch}`, sha });
    else await api.json(`/git/refs/heads/${escaped(branch)}`, "PATCH", { sha, force: false });
  } catch (error) {
    const hasMoved =
      !newBranch && wasRefused(error, 409, 422) && (await headOf(api, branch)) !== parent;
    throw hasMoved ? new BranchMoved(branch) : error;
  }
  return sha;
}

export function github(ctx: Switchboard.Context): Provider {
  const root = new Service(ctx, "github", "GitHub");
  return {
    label: root.label,
    repositories: () => root.list("/user/repos?sort=pushed&per_page=100", "full_name"),
    open(repository) {
      const api = root.below(`/repos/${escaped(repository)}`);
      return {
        ...common(api),
        branches: () => api.list("/branches?per_page=100", "name"),
        head: (branch) => headOf(api, branch),
        tree: async (commit) => treeOf(await entriesOf(api, await treeShaOf(api, commit))),
        archive: (commit) => api.fetch(`/tarball/${commit}`),
        commit: async (commit) => ({
          sha: await (commit.parent
            ? commitOn(api, commit.parent, commit)
            : commitFirst(api, commit)),
          isExact: commit.parent !== null,
        }),
      };
    },
  };
}
