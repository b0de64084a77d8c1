/** What crosses the port between the page and an extension's Worker, as JSON text. */

import type { Manifest } from "../core/types";

export const LONGEST_MESSAGE = 1_000_000;
// The server refuses 100 levels, and the socket's frame adds its own.
const DEEPEST_MESSAGE = 90;

export type ToWorker =
  | { type: "start"; manifest: Manifest }
  | { type: "stop" }
  | { type: "ping" }
  | { type: "event"; subscription: number; name: string; data: unknown }
  | { type: "call"; callId: string; tool: string; args: unknown }
  | { type: "cancel"; callId: string };

export type Outcome = { result: unknown } | { error: string };

export type FromWorker =
  | { type: "ready" }
  | { type: "pong" }
  | { type: "failed"; message: string }
  | { type: "error"; message: string }
  | { type: "subscribe"; subscription: number; pattern: string }
  | { type: "unsubscribe"; subscription: number }
  | { type: "emit"; name: string; data: unknown }
  | { type: "handle"; tool: string }
  | ({ type: "outcome"; callId: string } & Outcome);

const isContainer = (value: unknown): value is object => typeof value === "object" && !!value;

/** Throws unless the text is a message within the limits. Its fields are still unchecked. */
export function decode(text: unknown): Record<string, unknown> {
  if (typeof text !== "string") throw new Error("The message is not JSON text.");
  if (text.length > LONGEST_MESSAGE) {
    throw new Error(`The data is longer than ${LONGEST_MESSAGE.toLocaleString("en")} characters.`);
  }
  const message = JSON.parse(text);
  if (!isContainer(message)) throw new Error("The message is not an object.");
  let level = [message];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > DEEPEST_MESSAGE) throw new Error(`The data nests over ${DEEPEST_MESSAGE} levels.`);
    level = level.flatMap((container) => Object.values(container).filter(isContainer));
  }
  return message as Record<string, unknown>;
}
