/** Tells the server whether a temporary chat is on screen. It deletes one that has been left. */

import { computed } from "@preact/signals";
import { boot } from "../core/boot";
import { openChatId } from "../core/router";
import { trayOf } from "../files/trays";
import { openConversation } from "./conversations";
import { newChatSettings, saveDraft } from "./drafts";

const RENEW_MS = 30_000;

export const isTemporary = () =>
  Boolean((openChatId.value ? openConversation.value : newChatSettings())?.is_temporary);

function report(id: string, is_open: boolean): void {
  // Not `api`: this must outlive a closing tab, and the next report makes up for a lost one.
  fetch(`${boot.base}/api/v1/conversations/${id}/presence`, {
    method: "POST",
    headers: { "X-CSRFToken": boot.csrf_token, "Content-Type": "application/json" },
    body: JSON.stringify({ is_open }),
    keepalive: true,
  }).catch(console.warn);
}

export function followTemporary(): void {
  let shown: string | null = null;
  computed(() => (isTemporary() ? openChatId.value : null)).subscribe((id) => {
    // A chat that was kept is still open.
    if (shown && shown !== openChatId.peek()) {
      report(shown, false);
      saveDraft(shown, "");
      trayOf(shown).discard();
    }
    shown = id;
    if (id) report(id, true);
  });
  setInterval(() => shown && report(shown, true), RENEW_MS);
  addEventListener("pagehide", () => shown && report(shown, false));
}
