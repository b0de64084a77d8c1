/** The address names the open conversation and, outside the chat, the mode: /m/EXTENSION/SURFACE/c/ID. */

import { batch, signal } from "@preact/signals";
import { boot } from "./boot";

/** `?safe=1` loads no extension, and stays in the address so that a reload does not either. */
export const isSafeMode = new URLSearchParams(location.search).get("safe") === "1";

/** The conversation on screen; null is a chat that has not started. */
export const openChatId = signal<string | null>(null);
/** `EXTENSION/SURFACE`; null is the chat. */
export const openMode = signal<string | null>(null);

function readLocation(): void {
  const [, mode, id] =
    location.pathname.slice(boot.base.length).match(/^(?:\/m\/([^/]+\/[^/]+))?(?:\/c\/([^/]+))?/) ??
    [];
  batch(() => {
    openChatId.value = id ?? null;
    openMode.value = mode ?? null;
  });
}

export function chatUrl(id: string | null, mode: string | null = null): string {
  const path = [mode && `m/${mode}`, id && `c/${id}`].filter(Boolean).join("/");
  return `${boot.base}/${path}${isSafeMode ? "?safe=1" : ""}`;
}

/** Stays in the open mode, unless given another. */
export function navigate(
  id: string | null,
  { replace = false, mode = openMode.peek() } = {},
): void {
  if (id === openChatId.peek() && mode === openMode.peek()) return;
  history[replace ? "replaceState" : "pushState"](null, "", chatUrl(id, mode));
  readLocation();
}

/** Opens a chat at one of its messages, on whichever branch. */
export function openMessage(chat: string, message: string): void {
  const wasOpen = chat === openChatId.peek();
  history.pushState(null, "", `${chatUrl(chat)}#${message}`);
  readLocation();
  // The browser is silent about a change made through `history`.
  if (wasOpen) dispatchEvent(new HashChangeEvent("hashchange"));
}

export function setMode(mode: string | null, { replace = false } = {}): void {
  navigate(openChatId.peek(), { replace, mode });
}

readLocation();
addEventListener("popstate", readLocation);
