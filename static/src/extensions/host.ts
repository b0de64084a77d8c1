/** The page's side of one extension: everything that it asks for is checked here. */

import { matches } from "../bus/routes";
import { events } from "../bus/socket";
import { toast } from "../core/toasts";
import type { Extension, ToolCallEvent } from "../core/types";
import { checkPublish, checkSubscribe, checkTool } from "./permissions";
import type { Outcome } from "./protocol";
import { Sandbox, type SandboxOwner } from "./sandbox";

const MOST_SUBSCRIPTIONS = 200;
const LONGEST_REASON = 300;

async function fetchSource(url: string): Promise<string> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Its script could not be fetched (${response.status}).`);
  return response.text();
}

function outcomeOf({ result, error }: Record<string, unknown>): Outcome {
  if (error === undefined || error === null) return { result: result ?? null };
  return { error: String(error) || "The tool failed." };
}

export class ExtensionHost implements SandboxOwner {
  state: "starting" | "running" | "stopped" = "starting";
  /** The declared tools that have a handler. */
  readonly tools = new Set<string>();
  #calls = new Set<string>();
  #subscriptions = new Map<number, () => void>();
  #sandbox: Sandbox;

  /** `onChange` is told when the state or the tools change. */
  constructor(
    readonly extension: Extension,
    private onChange: () => void,
  ) {
    this.#sandbox = new Sandbox(fetchSource(extension.entry_url), this);
    this.#sandbox.post({ type: "start", manifest: extension.manifest });
  }

  call({ callId, tool, args }: ToolCallEvent): void {
    this.#calls.add(callId);
    this.#sandbox.post({ type: "call", callId, tool, args });
  }

  cancel(callId: string): void {
    if (!this.#calls.has(callId)) return;
    this.#sandbox.post({ type: "cancel", callId });
    // Its own subscribers are still to be told of this cancellation.
    queueMicrotask(() => this.#calls.delete(callId));
  }

  cancelAll(): void {
    for (const callId of this.#calls) this.cancel(callId);
  }

  stop(reason: string): void {
    if (this.state === "stopped") return;
    this.state = "stopped";
    this.tools.clear();
    for (const unsubscribe of this.#subscriptions.values()) unsubscribe();
    this.#sandbox.close();
    // The tools are withdrawn first, so that the model is not offered them again.
    this.onChange();
    const error = `The extension was stopped. ${reason}`;
    for (const callId of this.#calls) this.#answer(callId, { error });
  }

  fail(reason: string): void {
    if (this.state === "stopped") return;
    const brief = reason.slice(0, LONGEST_REASON);
    this.stop(brief);
    this.#report(brief);
    toast(`The extension “${this.extension.manifest.name}” was stopped. ${brief}`);
  }

  receive(message: Record<string, unknown>): void {
    const { id, manifest } = this.extension;
    switch (message.type) {
      case "ready":
        if (this.state !== "starting") break;
        this.state = "running";
        this.onChange();
        events.emit("extension.loaded", { id });
        break;
      case "failed":
        this.fail(String(message.message));
        break;
      case "error":
        this.#report(String(message.message).slice(0, LONGEST_REASON));
        break;
      case "subscribe":
        this.#subscribe(Number(message.subscription), String(message.pattern));
        break;
      case "unsubscribe":
        this.#unsubscribe(Number(message.subscription));
        break;
      case "emit":
        this.#publish(String(message.name), message.data ?? {});
        break;
      case "handle":
        checkTool(manifest, String(message.tool));
        this.tools.add(String(message.tool));
        this.onChange();
        break;
      case "outcome":
        this.#answer(String(message.callId), outcomeOf(message));
        break;
      default:
        throw new Error("It sent a message of an unknown kind.");
    }
  }

  #subscribe(subscription: number, pattern: string): void {
    checkSubscribe(this.extension.manifest, pattern);
    this.#unsubscribe(subscription);
    if (this.#subscriptions.size >= MOST_SUBSCRIPTIONS) {
      throw new Error(`It has more than ${MOST_SUBSCRIPTIONS} subscriptions.`);
    }
    const unsubscribe = events.on(pattern, (data, name) => {
      if (this.#mayHear(name)) this.#sandbox.post({ type: "event", subscription, name, data });
    });
    this.#subscriptions.set(subscription, unsubscribe);
  }

  #unsubscribe(subscription: number): void {
    this.#subscriptions.get(subscription)?.();
    this.#subscriptions.delete(subscription);
  }

  #mayHear(name: string): boolean {
    if (!matches("tool.*", name)) return true;
    return this.#calls.has(name.replace(/^tool\.(call|cancel|result)\./, ""));
  }

  #publish(name: string, data: unknown): void {
    checkPublish(this.extension.manifest, name);
    if (matches("tool.result.*", name)) {
      this.#answer(name.slice("tool.result.".length), outcomeOf(Object(data)));
    } else if (!events.emit(name, data)) {
      this.#report(`${name} did not reach the server, because the page is offline.`);
    }
  }

  /** Only a call that was given to this extension can be answered, and only once. */
  #answer(callId: string, outcome: Outcome): void {
    if (!this.#calls.has(callId)) return;
    events.emit(`tool.result.${callId}`, { callId, ...outcome });
    this.#calls.delete(callId);
  }

  #report(message: string): void {
    const { id } = this.extension;
    console.warn(`Extension ${id}: ${message}`);
    events.emit("extension.error", { id, message });
  }
}
