/** Batches streamed changes, so that drawing takes a bounded share of the main thread. */

import { batch } from "@preact/signals";

const SHORTEST_PAUSE_MS = 60;
const LONGEST_PAUSE_MS = 1000;
const PAUSE_PER_MS_SPENT = 8;

const waiting = new Set<() => void>();
let resting = false;

/** Runs `update` at once after a quiet spell, and otherwise with the next batch. */
export function paintSoon(update: () => void): void {
  waiting.add(update);
  if (!resting) flush();
}

function flush(): void {
  resting = waiting.size > 0;
  if (!resting) return;
  const started = performance.now();
  const updates = [...waiting];
  waiting.clear();
  batch(() => {
    for (const update of updates) update();
  });
  // Preact has queued its render ahead of this, and measuring brings the layout forward.
  queueMicrotask(() => {
    document.body.getBoundingClientRect();
    const pause = (performance.now() - started) * PAUSE_PER_MS_SPENT;
    setTimeout(flush, Math.min(Math.max(pause, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS));
  });
}
