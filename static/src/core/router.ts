import { signal } from "@preact/signals";
import { boot } from "./boot";

function idInLocation(): string | null {
  return location.pathname.slice(boot.base.length).match(/^\/c\/([^/]+)/)?.[1] ?? null;
}

/** The conversation on screen; null is a chat that has not started. */
export const openChatId = signal(idInLocation());

export const chatUrl = (id: string | null) => `${boot.base}/${id ? `c/${id}` : ""}`;

export function navigate(id: string | null, { replace = false } = {}): void {
  if (id === openChatId.value) return;
  history[replace ? "replaceState" : "pushState"](null, "", chatUrl(id));
  openChatId.value = id;
}

addEventListener("popstate", () => {
  openChatId.value = idInLocation();
});
