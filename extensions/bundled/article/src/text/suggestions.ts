/** Making, judging and settling suggestions. */

import type { Node } from "@tiptap/pm/model";
import type { Transaction } from "@tiptap/pm/state";
import { diffArrays } from "diff";
import { diff3Merge } from "node-diff3";
import { randomId } from "../../../_desk/src/work";
import { fromMarkdown } from "./reading";
import { fitFor, isBlank, isSuggestion, perNode } from "./schema";
import type { Placed } from "./sections";
import { toMarkdown } from "./writing";

export interface Standing extends Placed {
  targets: Placed[];
  /** The targets as they read now. */
  current: string;
  /** What they would become. Null if the person has since changed the same words. */
  result: string | null;
}

const markdownOf = perNode((block) => toMarkdown([block]));
const textOf = (blocks: Placed[]) => toMarkdown(blocks.map(({ node }) => node));
const piecesOf = (text: string) => text.match(/[\p{sc=Han}]|[\p{L}\p{N}]+\s*|[\s\S]/gu) ?? [];

/** Adds a suggestion for each run of blocks that differs, and returns how many. `end` is where `old` ends. */
export function suggest(
  tr: Transaction,
  old: Placed[],
  wanted: Node[],
  end: number,
  reason: string,
) {
  const blocks = old.filter(({ node }) => !isBlank(node));
  const changes = diffArrays(
    blocks.map(({ node }) => markdownOf(node)),
    wanted.map(markdownOf),
  );
  const runs: { before: Placed[]; after: Node[]; at: number }[] = [];
  let [oldAt, newAt, isOpen] = [0, 0, false];
  for (const { added, removed, count } of changes) {
    if ((added || removed) && !isOpen) runs.push({ before: [], after: [], at: 0 });
    isOpen = added || removed;
    const run = runs.at(-1);
    if (removed) run?.before.push(...blocks.slice(oldAt, oldAt + count));
    if (added) run?.after.push(...wanted.slice(newAt, newAt + count));
    if (!added) oldAt += count;
    if (!removed) newAt += count;
    const last = blocks[oldAt - 1];
    if (run && isOpen) run.at = last ? last.pos + last.node.nodeSize : (blocks[0]?.pos ?? end);
  }
  for (const { before, after, at } of runs.toReversed()) {
    const texts = { before: textOf(before), after: toMarkdown(after) };
    tr.insert(
      at,
      tr.doc.type.schema.node("suggestion", {
        id: randomId(),
        count: before.length,
        reason,
        ...texts,
      }),
    );
  }
  return runs.length;
}

function standingOf({ node, pos }: Placed, above: Placed[]): Standing {
  const { count, before, after } = node.attrs;
  if (count === 0) return { node, pos, targets: [], current: "", result: after };
  // The person may have added paragraphs between it and its text.
  for (let gap = 0; gap <= Math.min(10, above.length - count); gap++) {
    const targets = above.slice(above.length - gap - count, above.length - gap);
    if (textOf(targets) === before) return { node, pos, targets, current: before, result: after };
  }
  const targets = above.slice(-count);
  const current = textOf(targets);
  const regions = diff3Merge(piecesOf(current), piecesOf(before), piecesOf(after));
  const isClean = regions.every((region) => region.ok);
  const result = isClean ? regions.flatMap((region) => region.ok).join("") : null;
  return { node, pos, targets, current, result };
}

const judged = new WeakMap<Node, { near: Node[]; standing: Standing; first: number }>();

/** Judges again only when the blocks just above it have changed. */
function lastingStandingOf(placed: Placed, above: Placed[]): Standing {
  const { count } = placed.node.attrs;
  const near = above.slice(-count - 10);
  let known = judged.get(placed.node);
  if (
    known?.near.length !== near.length ||
    known.near.some((node, at) => node !== near[at]?.node)
  ) {
    const standing = standingOf(placed, near);
    const first = near.indexOf(standing.targets[0] ?? placed);
    known = { near: near.map(({ node }) => node), standing, first };
    judged.set(placed.node, known);
  }
  const targets = near.slice(known.first, known.first + known.standing.targets.length);
  return { ...known.standing, ...placed, targets };
}

export const suggestionsOf = perNode((doc) => {
  const above: Placed[] = [];
  const found: Standing[] = [];
  doc.forEach((node, pos) => {
    if (isSuggestion(node)) found.push(lastingStandingOf({ node, pos }, above));
    else if (!isBlank(node)) above.push({ node, pos });
  });
  return found;
});

/** Accepting one whose words the person has changed adds its text below theirs. */
export function settle(tr: Transaction, id: string, isAccepted: boolean): void {
  const standing = suggestionsOf(tr.doc).find(({ node }) => node.attrs.id === id);
  if (!standing) return;
  const { node, pos, targets, result } = standing;
  const blocks = isAccepted ? fitFor(tr.doc, fromMarkdown(result ?? node.attrs.after)) : [];
  const replaced = isAccepted && result !== null ? targets : [];
  const isOnlyText = tr.doc.children.every((each) => isSuggestion(each) || isBlank(each));
  tr.replaceWith(pos, pos + node.nodeSize, replaced.length ? [] : blocks);
  // One at a time, since other suggestions may stand between them.
  for (const [index, target] of [...replaced.entries()].reverse())
    tr.replaceWith(target.pos, target.pos + target.node.nodeSize, index === 0 ? blocks : []);
  const first = tr.doc.firstChild;
  if (isOnlyText && blocks.length && first && isBlank(first)) tr.delete(0, first.nodeSize);
}
