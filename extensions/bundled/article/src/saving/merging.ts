/** Merging two lines of changes to one article, block by block. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { JSONContent } from "@tiptap/core";
import type { Node } from "@tiptap/pm/model";
import type { Transaction } from "@tiptap/pm/state";
import { diffArrays } from "diff";
import { diff3Merge } from "node-diff3";
import { fitFor, perNode, schema } from "../text/schema";

export const digestOf = (text: string) => bytesToHex(sha256(utf8ToBytes(text))).slice(0, 12);

const hashOf = perNode((block) => digestOf(JSON.stringify(block)));

export const hashesOf = perNode((doc) => doc.children.map(hashOf));

/** An article, told by how it differs from a saved one. It is small enough to keep in the browser. */
export interface Changes {
  base: string[];
  blocks: string[];
  added: Record<string, JSONContent>;
}

export function changesOf(base: string[], doc: Node): Changes {
  const known = new Set(base);
  const added = doc.children.filter((block) => !known.has(hashOf(block)));
  const pairs = added.map((block) => [hashOf(block), block.toJSON()]);
  return { base, blocks: hashesOf(doc), added: Object.fromEntries(pairs) };
}

/** Where both sides changed one block, both of the new blocks stay. */
export function merge({ base, blocks, added }: Changes, theirs: Node) {
  const nodes = new Map(theirs.children.map((block) => [hashOf(block), block]));
  for (const [hash, json] of Object.entries(added)) nodes.set(hash, schema.nodeFromJSON(json));
  let clashes = 0;
  const hashes = diff3Merge(blocks, base, hashesOf(theirs)).flatMap(({ ok, conflict }) => {
    if (!conflict) return ok ?? [];
    const [mine, old, other] = [conflict.a, conflict.o, conflict.b];
    if (old.some((hash) => !mine.includes(hash) && !other.includes(hash))) clashes++;
    return interleave(mine, other, new Set(old));
  });
  return { blocks: hashes.flatMap((hash) => nodes.get(hash) ?? []), clashes };
}

/** An old block that only one side still has was changed or removed by the other. */
function interleave(mine: string[], theirs: string[], old: Set<string>): string[] {
  if (mine.length === old.size && theirs.length === old.size) {
    const pairs = mine.map((hash, index) => [...new Set([hash, theirs[index] ?? hash])]);
    const chosen = pairs.map((pair) => pair.filter((hash) => pair.length === 1 || !old.has(hash)));
    if (chosen.every((each) => each.length > 0)) return chosen.flat();
  }
  return diffArrays(mine, theirs).flatMap(({ value, added, removed }) =>
    added || removed ? value.filter((hash) => !old.has(hash)) : value,
  );
}

/** Touches only the blocks that differ, so that the caret and the undo history stay. */
export function become(tr: Transaction, blocks: readonly Node[]): Transaction {
  const old = tr.doc.children;
  const runs: { from: number; to: number; blocks: Node[] }[] = [];
  let [pos, oldAt, newAt] = [0, 0, 0];
  for (const { added, removed, count } of diffArrays(old.map(hashOf), blocks.map(hashOf))) {
    const size = added
      ? 0
      : old.slice(oldAt, oldAt + count).reduce((sum, each) => sum + each.nodeSize, 0);
    if ((added || removed) && runs.at(-1)?.to !== pos)
      runs.push({ from: pos, to: pos, blocks: [] });
    const run = runs.at(-1);
    if (run && removed) run.to += size;
    if (run && added) run.blocks.push(...blocks.slice(newAt, newAt + count));
    pos += size;
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  for (const run of runs.toReversed()) tr.replaceWith(run.from, run.to, fitFor(tr.doc, run.blocks));
  return tr;
}
