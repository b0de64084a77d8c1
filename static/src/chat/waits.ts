/** Answers whose provider has failed for the moment, and will be asked again. */

import { signal } from "@preact/signals";
import { events } from "../bus/socket";

interface Wait {
  message_id: string;
  seconds: number;
  error: { code: string; message: string };
}

// The server speaks each second, so a wait that has gone quiet is over, however it ended.
const QUIET_MS = 2500;

export const waits = signal<Record<string, Wait>>({});

function end(wait: Wait): void {
  const { [wait.message_id]: latest, ...others } = waits.value;
  if (latest === wait) waits.value = others;
}

export function followWaits(): void {
  events.on<Wait>("chat.message.waiting", (wait) => {
    waits.value = { ...waits.value, [wait.message_id]: wait };
    setTimeout(() => end(wait), wait.seconds ? QUIET_MS : 0);
  });
}
