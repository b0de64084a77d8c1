/** Blocking hooks: they run by priority before an event, and may change or reject it. */

import { matches } from "../bus/routes";
import { events } from "../bus/socket";
import type { Manifest } from "../core/types";
import type { Data } from "./protocol";

const LONGEST_HOOK_MS = 5000;

interface BlockingHook {
  name: string;
  /** Undefined for an event that it does not block. */
  priorityFor(event: string): number | undefined;
  run(event: string, data: unknown): Promise<Data>;
  onFailure(error: unknown): void;
}

class Rejected extends Error {}

const hooks = new Set<BlockingHook>();

export function addBlockingHook(hook: BlockingHook): () => void {
  hooks.add(hook);
  return () => hooks.delete(hook);
}

export function hookFor({ hooks }: Manifest, event: string): Manifest["hooks"][string] | undefined {
  if (Object.hasOwn(hooks, event)) return hooks[event];
  return Object.entries(hooks).find(([pattern]) => matches(pattern, event))?.[1];
}

function hooksOn(event: string): BlockingHook[] {
  const blocking = [...hooks].filter((hook) => hook.priorityFor(event) !== undefined);
  return blocking.sort((a, b) => (a.priorityFor(event) ?? 0) - (b.priorityFor(event) ?? 0));
}

function verdictOf(hook: BlockingHook, event: string, data: unknown): Promise<Data> {
  return new Promise((resolve, reject) => {
    const late = new Error(
      `Its hook on ${event} took over ${LONGEST_HOOK_MS / 1000} s, and was skipped.`,
    );
    const timer = setTimeout(reject, LONGEST_HOOK_MS, late);
    hook
      .run(event, data)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Returns the data as the hooks left it, or throws Rejected. A hook that fails is skipped. */
export async function runHooks<T extends object>(event: string, given: T): Promise<T> {
  let data = given;
  for (const hook of hooksOn(event)) {
    const verdict = await verdictOf(hook, event, data).catch(hook.onFailure);
    if (typeof verdict !== "object" || !verdict || Array.isArray(verdict)) continue;
    if ("rejected" in verdict)
      throw new Rejected(`${hook.name}: ${`${verdict.rejected}`.slice(0, 500)}`);
    data = { ...data, ...verdict };
  }
  return data;
}

export async function publishThroughHooks(event: string, given: object): Promise<void> {
  try {
    // Without hooks it goes at once, which keeps it in order with what its publisher does next.
    const data = hooksOn(event).length > 0 ? await runHooks(event, given) : given;
    if (!events.emit(event, data))
      throw new Error(`${event} did not reach the server, because the page is offline.`);
  } catch (error) {
    if (!(error instanceof Rejected)) throw error;
  }
}
