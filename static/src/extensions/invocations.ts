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
  from_app?: boolean;
}

export type Asked = Invocation & {
  id: string;
  callId: string;
  location: string;
  always_asks: boolean;
};

interface Outcome {
  result?: string;
  app?: { result: unknown };
  error?: string;
}

const waiting = new Map<string, { resolve(outcome: Outcome): void; reject(error: Error): void }>();

const MOST_DENIALS_A_MINUTE = 3;
/** When each caller was denied. */
const denials = new Map<string, number[]>();

const recentDenials = (caller: string) =>
  (denials.get(caller) ?? [])
    .filter((at) => performance.now() - at < 60_000)
    .slice(-MOST_DENIALS_A_MINUTE);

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
  return parseResult((await request(invocation)).result ?? "null");
}

/** An MCP app calls a tool of its own server, and gets the result as that server sent it. */
export async function invokeFromApp(extension: string, tool: string, args: unknown) {
  return (await request({ caller: extension, extension, tool, args, from_app: true })).app?.result;
}

function request(invocation: Invocation): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const id = newId();
    if (!events.emit("tool.invoke", { ...invocation, id }))
      throw new Error("The server could not be reached.");
    waiting.set(id, { resolve, reject });
  });
}

export function decide({ callId, caller }: Asked, decision: Decision): void {
  if (decision === "deny") denials.set(caller, [...recentDenials(caller), performance.now()]);
  events.emit("tool.decide", { callId, decision });
  asked.value = asked.value.filter((each) => each.callId !== callId);
}

/** Nobody is left to take their results. */
export function denyCallsOf(caller: string): void {
  for (const call of asked.peek()) if (call.caller === caller) decide(call, "deny");
}

function settle(id: string, outcome: Outcome): void {
  if (outcome.error === undefined) waiting.get(id)?.resolve(outcome);
  else waiting.get(id)?.reject(new Error(outcome.error));
  waiting.delete(id);
  asked.value = asked.peek().filter((each) => each.id !== id);
}

export function followInvocations(): void {
  events.on<Asked>("tool.approval", (call) => {
    // The prompt is modal, so asking again and again would lock the user out of the page.
    if (recentDenials(call.caller).length >= MOST_DENIALS_A_MINUTE) return decide(call, "deny");
    // A call through /mcp is announced again until it is decided.
    if (!asked.value.some(({ callId }) => callId === call.callId))
      asked.value = [...asked.value, call];
  });
  events.on<Outcome & { id: string }>("tool.invoked", (outcome) => settle(outcome.id, outcome));
  events.on<Refusal>("error", ({ event, id, message }) => {
    if (event === "tool.invoke" && id) settle(id, { error: message });
  });
  connection.subscribe((state) => {
    if (state !== "lost") return;
    for (const id of waiting.keys())
      settle(id, { error: "The connection was lost. The tool may have run." });
    asked.value = [];
  });
}
