/** Above a commit lie the user's own and accepted changes, and above those the model's. */

import type { File } from "./git/provider";

/** As base64, it must fit in one stored value. */
export const LARGEST_EDIT = 700_000;

export const LAYERS = ["working", "proposed"] as const;

export type Layer = (typeof LAYERS)[number];

export interface Edit {
  /** Null deletes it. */
  file: File | null;
  /** The commit, and this path's blob in it, that the edit started from. */
  commit: string | null;
  was: string | null;
  from?: string;
  hasConflict?: boolean;
}

/** One path's edits. */
export type Layers = Partial<Record<Layer, Edit>>;
