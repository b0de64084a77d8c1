/** Keeping what is on screen current. This folder is source that each cluster extension builds into itself. */

import { signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

// A slow answer stretches the pause, so that a large cluster is not kept busy by its viewers.
const PAUSE_PER_SECOND_OF_WORK = 5;

/** Goes up when the settings or the cluster have been changed, so that everything is read again. */
export const changes = signal(0);

export function noteChange(): void {
  changes.value++;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, seconds * 1000);
    signal?.addEventListener("abort", wake);
  });
}

export interface Live<T> {
  /** The last that was read, which stays while there is an error. */
  value?: T;
  error?: string;
}

/** Reads now, and again after each pause or change. Other `inputs` start afresh. */
export function useLive<T>(
  read: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
  pauseSeconds = 10,
): Live<T> {
  const key = JSON.stringify(inputs);
  const state = useSignal<Live<T> & { key?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    void (async () => {
      while (!signal.aborted) {
        const started = performance.now();
        const kept = state.peek().key === key ? state.peek().value : undefined;
        const outcome = await read(signal).then(
          (value) => ({ value }),
          (error) => ({ value: kept, error: messageOf(error) }),
        );
        if (!signal.aborted) state.value = { ...outcome, key };
        const worked = (performance.now() - started) / 1000;
        if (!signal.aborted)
          await sleep(Math.max(pauseSeconds, worked * PAUSE_PER_SECOND_OF_WORK), signal);
      }
    })();
    return () => controller.abort();
  }, [key, changes.value]);
  return state.value.key === key ? state.value : {};
}

/** Registers tools. After one that changes the cluster, whether or not it got far, the screen is read again. */
export function handleTools(
  ctx: Switchboard.Context,
  reading: Record<string, Parameters<Switchboard.Tools["handle"]>[1]>,
  changing: typeof reading,
): void {
  for (const [name, run] of Object.entries(reading)) ctx.tools.handle(name, run);
  for (const [name, run] of Object.entries(changing)) {
    ctx.tools.handle(name, async (args, call) => {
      try {
        return await run(args, call);
      } finally {
        noteChange();
      }
    });
  }
}
