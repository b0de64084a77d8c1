/** Carries an edit over to a newer version of its file. */

import { diff3Merge } from "node-diff3";
import { readText, writeText } from "./bytes";
import { type Edit, LARGEST_EDIT } from "./edits";
import type { Contents } from "./git/contents";
import { type File, fileOf, isSame } from "./git/provider";
import { wasRefused } from "./git/service";

export const MARKER = "<<<<<<< yours";

function mergeLines(mine: string, original: string, theirs: string) {
  const regions = diff3Merge(mine.split("\n"), original.split("\n"), theirs.split("\n"));
  const lines = regions.flatMap(({ ok, conflict }) =>
    conflict ? [MARKER, ...conflict.a, "=======", ...conflict.b, ">>>>>>> theirs"] : (ok ?? []),
  );
  return { text: lines.join("\n"), hasConflict: regions.some(({ conflict }) => conflict) };
}

async function originalOf(contents: Contents, was: string | null) {
  try {
    return readText(was ? await contents.blob(was) : new Uint8Array());
  } catch (error) {
    // It can be gone after a forced push.
    if (wasRefused(error, 400, 404)) return null;
    throw error;
  }
}

/** The editor never sets a mode, so one that differs was changed on the branch, unless the file was moved here. */
function withModeOf(theirs: File | null, edit: Edit): Edit {
  const { file, from } = edit;
  if (!file || !theirs || from || file.mode === theirs.mode) return edit;
  return { ...edit, file: { ...file, mode: theirs.mode } };
}

/** What cannot be merged stays as the user had it, marked as a conflict. */
export async function merged(contents: Contents, edit: Edit, theirs: File | null): Promise<Edit> {
  if (isSame(edit.file, theirs)) return edit;
  if (edit.was === (theirs?.sha ?? null)) return withModeOf(theirs, edit);
  const kept = { ...edit, hasConflict: true };
  if (!edit.file || !theirs || theirs.size > LARGEST_EDIT) return kept;
  const [mine, original, other] = await Promise.all([
    contents.text(edit.file),
    originalOf(contents, edit.was),
    contents.text(theirs),
  ]);
  if (!mine || !original || !other) return kept;
  const { text, hasConflict } = mergeLines(mine.text, original.text, other.text);
  const file = fileOf(writeText(text, other), theirs.mode);
  return file.size > LARGEST_EDIT
    ? kept
    : { ...edit, file, hasConflict: hasConflict || edit.hasConflict };
}
