/** Commands, through the runner. It is sent a commit's files once, and then only what differs. */

import { hashOf, toBase64 } from "./bytes";
import { isSame, type Tree } from "./git/provider";
import type { Workspace } from "./workspace";

export const RUNNER = "runner";
const PIECE_BYTES = 700_000;
const MOST_DIFFERENCES = 500;

export interface Outcome {
  exit_code: number | null;
  stopped: string | null;
  output: string;
}

const sent = new WeakMap<Workspace, Tree>();

const nameOf = (tree: Tree) =>
  hashOf(
    [...tree]
      .map(([path, { sha, mode }]) => `${mode} ${sha} ${path}`)
      .sort()
      .join("\0"),
  );

function layersOf(workspace: Workspace) {
  const now = workspace.tree();
  const above = (lower: Tree) => ({
    lower,
    upper: new Map([...now].filter(([path, file]) => !isSame(file, lower.get(path)))),
    removed: [...lower.keys()].filter((path) => !now.has(path)),
  });
  const near = above(sent.get(workspace) ?? workspace.base);
  const layers = near.upper.size + near.removed.length > MOST_DIFFERENCES ? above(now) : near;
  sent.set(workspace, layers.lower);
  return layers;
}

export async function run(
  { tools }: Switchboard.Context,
  workspace: Workspace,
  command: string,
  signal: AbortSignal,
): Promise<Outcome> {
  const { lower, upper, removed } = layersOf(workspace);
  const request = {
    id: `${Math.random()}`,
    layers: [nameOf(lower), nameOf(upper)],
    removed,
    command,
  };

  async function store(layer: string): Promise<void> {
    const bytes = await workspace.contents.pack(
      layer === request.layers[0] ? lower : upper,
      workspace.commit,
    );
    for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
      const base64 = toBase64(bytes.subarray(offset, offset + PIECE_BYTES));
      signal.throwIfAborted();
      await tools.call(RUNNER, "store", {
        layer,
        offset,
        base64,
        last: offset + PIECE_BYTES >= bytes.length,
      });
    }
  }

  signal.addEventListener("abort", () =>
    tools.call(RUNNER, "stop", { id: request.id }).catch(console.warn),
  );
  const first = await tools.call(RUNNER, "run", request);
  if (!first.missing) return first;
  for (const layer of new Set<string>(first.missing)) await store(layer);
  signal.throwIfAborted();
  const second = await tools.call(RUNNER, "run", request);
  if (second.missing) throw new Error("The runner lost its copy of the project. Try again.");
  return second;
}

export const verdictOf = ({ exit_code, stopped }: Outcome) => stopped ?? `Exit code ${exit_code}.`;
