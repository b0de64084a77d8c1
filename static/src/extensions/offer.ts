/** Tells the server which tools this tab can run. */

import { signal } from "@preact/signals";
import { connection, events, onConnect } from "../bus/socket";

// Counted from when the loading began, so that a stuck extension does not delay every message.
const LONGEST_WAIT_MS = 5000;

let tools: { extension: string; name: string }[] = [];
let loading = false;
let unconfirmed = 0;
let deadline = 0;
const settled = signal(true);

export const toolNames = signal<string[]>([]);

function update(): void {
  if (settled.peek()) deadline = performance.now() + LONGEST_WAIT_MS;
  settled.value = !loading && unconfirmed === 0;
}

function sendOffer(): void {
  if (events.emit("tool.offer", { tools })) unconfirmed++;
}

/** `stillLoading` says that more tools may follow soon. */
export function offerTools(available: typeof tools, stillLoading: boolean): void {
  const changed = JSON.stringify(available) !== JSON.stringify(tools);
  tools = available;
  loading = stillLoading;
  if (changed) {
    toolNames.value = tools.map(({ name }) => name);
    sendOffer();
  }
  update();
}

/** Waits, but only briefly, until a message sent now would have every tool. */
export function toolsOffered(): Promise<void> {
  if (settled.value || connection.value !== "open") return Promise.resolve();
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      unsubscribe();
      resolve();
    };
    const timer = setTimeout(finish, deadline - performance.now());
    const unsubscribe = settled.subscribe((done) => done && finish());
  });
}

export function followOffers(): void {
  events.on("tool.offered", () => {
    unconfirmed = Math.max(0, unconfirmed - 1);
    update();
  });
  onConnect(() => {
    unconfirmed = 0;
    if (tools.length > 0) sendOffer();
    update();
  });
}
