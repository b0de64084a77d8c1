/** Merging an edit with a newer commit, or with another device's edit. */

import { diff3Merge } from "node-diff3";
import { readText, writeText } from "./bytes";
import type { Contents } from "./git/contents";
import { type File, fileOf, isSame } from "./git/provider";
import { wasRefused } from "./git/service";
import { type Edit, LARGEST_EDIT, type Layer, type Layers } from "./layers";

export const MARKER = "<<<<<<< yours";

function mergeLines(mine: string, original: string, theirs: string) {
  const regions = diff3Merge(mine.split("\n"), original.split("\n"), theirs.split("\n"));
  const lines = regions.flatMap(({ ok, conflict }) =>
    conflict ? [MARKER, ...conflict.a, "=======", ...conflict.b, ">>>>>>> theirs"] : (ok ?? []),
  );
  return { text: lines.join("\n"), hasConflict: regions.some(({ conflict }) => conflict) };
}

/** A file, a committed blob's name, or nothing. */
type Original = File | string | null;

async function textOf(contents: Contents, original: Original) {
  try {
    return typeof original === "string"
      ? readText(await contents.blob(original))
      : await contents.text(original);
  } catch (error) {
    // It can be gone, as after a forced push. Both sides are then shown whole.
    if (wasRefused(error, 400, 404)) return contents.text(null);
    throw error;
  }
}

/** The editor never sets a mode, so one that differs was changed on the branch, unless the file was moved here. */
function withModeOf(theirs: File | null, edit: Edit): Edit {
  const { file, from } = edit;
  if (!file || !theirs || from || file.mode === theirs.mode) return edit;
  return { ...edit, file: { ...file, mode: theirs.mode } };
}

/** Null unless all three are text, and the result is small enough to keep. */
async function mergeFiles(contents: Contents, mine: File, original: Original, theirs: File) {
  if (theirs.size > LARGEST_EDIT) return null;
  const [own, old, other] = await Promise.all([
    contents.text(mine),
    textOf(contents, original),
    contents.text(theirs),
  ]);
  if (!own || !old || !other) return null;
  const { text, hasConflict } = mergeLines(own.text, old.text, other.text);
  const file = fileOf(writeText(text, other), theirs.mode);
  return file.size > LARGEST_EDIT ? null : { file, hasConflict };
}

/** Carries an edit over to a newer commit. What cannot be merged stays as it is, marked as a conflict. */
export async function rebased(contents: Contents, edit: Edit, theirs: File | null): Promise<Edit> {
  if (isSame(edit.file, theirs)) return edit;
  if (edit.was === (theirs?.sha ?? null)) return withModeOf(theirs, edit);
  const result = edit.file && theirs && (await mergeFiles(contents, edit.file, edit.was, theirs));
  if (!result) return { ...edit, hasConflict: true };
  return { ...edit, file: result.file, hasConflict: result.hasConflict || edit.hasConflict };
}

interface Outcome {
  edit?: Edit;
  /** This device's version, where the two cannot be one file. */
  leftOver?: Edit;
}

const isAlike = (a?: Edit, b?: Edit) =>
  !a === !b && isSame(a?.file, b?.file) && !a?.hasConflict === !b?.hasConflict;

/** A change outlives the other device's commit, discard or deletion. */
async function mergeEdits(
  contents: Contents,
  base?: Edit,
  mine?: Edit,
  theirs?: Edit,
): Promise<Outcome> {
  if (isAlike(mine, base) || isAlike(mine, theirs)) return { edit: theirs };
  if (isAlike(theirs, base)) return { edit: mine };
  if (!mine || !theirs) return { edit: mine ?? theirs };
  if (!mine.file || !theirs.file)
    return { edit: { ...(mine.file ? mine : theirs), hasConflict: true } };
  const result = await mergeFiles(contents, mine.file, base ? base.file : mine.was, theirs.file);
  if (!result) {
    const leftOver = { file: mine.file, commit: mine.commit, was: null, hasConflict: true };
    return { edit: theirs, leftOver };
  }
  const hasConflict = result.hasConflict || mine.hasConflict || theirs.hasConflict;
  // If this device has pulled, the result starts from its commit. Otherwise both would pull without end.
  const { commit, was } = base?.was === theirs.was ? mine : theirs;
  return { edit: { ...theirs, file: result.file, commit, was, hasConflict } };
}

/** Merges what two devices have each made of one path since `base`. */
export async function reconciled(
  contents: Contents,
  ...sides: [base: Layers, mine: Layers, theirs: Layers]
): Promise<Record<Layer, Outcome>> {
  const working = await mergeEdits(contents, ...sides.map((side) => side.working));
  if (sides.slice(1).every((side) => !side.proposed)) return { working, proposed: {} };
  // A proposal is a whole file, so accepting it must not undo what was typed beneath it.
  const top = await mergeEdits(contents, ...sides.map((side) => side.proposed ?? side.working));
  return { working, proposed: isAlike(top.edit, working.edit) ? {} : top };
}
