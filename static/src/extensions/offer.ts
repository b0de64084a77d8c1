/** Tells the server which tools this tab can run, and holds a message until the extensions are ready. */

import { effect, signal } from "@preact/signals";
import { connection, events, onConnect } from "../bus/socket";

// Counted from when the loading began, so that a stuck extension does not delay every message.
const LONGEST_WAIT_MS = 5000;
// Longer, because a message must not slip past a hook that is only slow to load.
const LONGEST_WAIT_FOR_HOOKS_MS = 35_000;

let tools: { extension: string; name: string }[] = [];
let unsettledSince = 0;
const unconfirmed = signal(0);
const starting = signal<{ id: string; blocksSending: boolean }[]>([]);

export const toolNames = signal<string[]>([]);

function noteUnsettled(): void {
  if (starting.peek().length === 0 && unconfirmed.peek() === 0) unsettledSince = performance.now();
}

function sendOffer(): void {
  noteUnsettled();
  if (events.emit("tool.offer", { tools })) unconfirmed.value = unconfirmed.peek() + 1;
}

export function offerTools(available: typeof tools, stillStarting: typeof starting.value): void {
  if (JSON.stringify(available) !== JSON.stringify(tools)) {
    tools = available;
    toolNames.value = tools.map(({ name }) => name);
    sendOffer();
  }
  noteUnsettled();
  starting.value = stillStarting;
}

function until(holds: () => boolean, longestMs: number): Promise<void> {
  if (holds()) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      queueMicrotask(() => dispose());
      resolve();
    };
    const timer = setTimeout(finish, unsettledSince + longestMs - performance.now());
    const dispose = effect(() => void (holds() && finish()));
  });
}

/** Waits, but only briefly, until the server knows every tool, or those of one extension. */
export function toolsOffered(extension?: string): Promise<void> {
  const isAwaited = ({ id }: { id: string }) => !extension || id === extension;
  const isSettled = () =>
    connection.value === "open" && unconfirmed.value === 0 && !starting.value.some(isAwaited);
  return until(() => connection.value === "lost" || isSettled(), LONGEST_WAIT_MS);
}

export const hooksLoaded = () =>
  until(
    () => !starting.value.some(({ blocksSending }) => blocksSending),
    LONGEST_WAIT_FOR_HOOKS_MS,
  );

export function followOffers(): void {
  events.on("tool.offered", () => {
    unconfirmed.value = Math.max(0, unconfirmed.value - 1);
  });
  onConnect(() => {
    unconfirmed.value = 0;
    if (tools.length > 0) sendOffer();
  });
}
