import { signal } from "@preact/signals";
import { messageOf } from "./errors";

const SHOWN_MS = 10_000;
const MOST_SHOWN = 3;

export const toasts = signal<string[]>([]);

export function dismissToast(text: string): void {
  toasts.value = toasts.value.filter((shown) => shown !== text);
}

/** For a failure that has no place of its own on the page. */
export function toast(problem: unknown): void {
  const text = messageOf(problem);
  if (toasts.value.includes(text)) return;
  toasts.value = [...toasts.value, text].slice(-MOST_SHOWN);
  setTimeout(() => dismissToast(text), SHOWN_MS);
}
