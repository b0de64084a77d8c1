/** The other models that the next message is also sent to. */

import { signal } from "@preact/signals";
import { findModel, selectedModel } from "./models";

export const MOST_BESIDE = 3;

const ticked = signal<string[]>([]);

export const modelsBeside = () =>
  ticked.value.filter((id) => findModel(id) && id !== selectedModel.value?.id);

export function askBeside(id: string, isWanted: boolean): void {
  ticked.value = [...modelsBeside().filter((other) => other !== id), ...(isWanted ? [id] : [])];
}

/** A comparison is for one message. The chat then goes on with one answer. */
export function takeModelsBeside(): string[] {
  const ids = modelsBeside();
  ticked.value = [];
  return ids;
}
