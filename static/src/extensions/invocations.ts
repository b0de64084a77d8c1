/** Tool calls that start in this page. They go through the server, like a model's. */

import { signal } from "@preact/signals";
import { connection, events } from "../bus/socket";
import { newId } from "../core/ids";
import type { Decision, Refusal } from "../core/types";
import { toolsOffered } from "./offer";
import type { Data } from "./protocol";

interface Invocation {
  caller: string;
  extension: string;
  tool: string;
  args: unknown;
}

export type Asked = Invocation & { id: string; callId: string };

const waiting = new Map<string, { resolve(result: Data): void; reject(error: Error): void }>();

/** The calls that wait for the user, oldest first. */
export const asked = signal<Asked[]>([]);

export function parseResult(text: string): Data {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export async function invoke(invocation: Invocation): Promise<Data> {
  await toolsOffered(invocation.extension);
  return new Promise((resolve, reject) => {
    const id = newId();
    if (!events.emit("tool.invoke", { ...invocation, id }))
      throw new Error("The server could not be reached.");
    waiting.set(id, { resolve, reject });
  });
}

export function decide({ callId }: Asked, decision: Decision): void {
  events.emit("tool.decide", { callId, decision });
  asked.value = asked.value.filter((each) => each.callId !== callId);
}

/** Nobody is left to take their results. */
export function denyCallsOf(caller: string): void {
  for (const call of asked.peek()) if (call.caller === caller) decide(call, "deny");
}

function settle(id: string, result?: string, error?: string): void {
  if (error === undefined) waiting.get(id)?.resolve(parseResult(result ?? "null"));
  else waiting.get(id)?.reject(new Error(error));
  waiting.delete(id);
  asked.value = asked.peek().filter((each) => each.id !== id);
}

export function followInvocations(): void {
  events.on<Asked>("tool.approval", (call) => {
    asked.value = [...asked.value, call];
  });
  events.on<{ id: string; result?: string; error?: string }>(
    "tool.invoked",
    ({ id, result, error }) => settle(id, result, error),
  );
  events.on<Refusal>("error", ({ event, id, message }) => {
    if (event === "tool.invoke" && id) settle(id, undefined, message);
  });
  connection.subscribe((state) => {
    if (state !== "lost") return;
    for (const id of waiting.keys())
      settle(id, undefined, "The connection was lost. The tool may have run.");
    asked.value = [];
  });
}
