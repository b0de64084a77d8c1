/** The calls that one extension has been given, and those that it makes. */

import { events } from "../../bus/socket";
import { messageOf } from "../../core/errors";
import type { ToolCallEvent } from "../../core/types";
import { invoke } from "../invocations";
import type { Data } from "../protocol";
import type { ExtensionHost, Handlers } from "./host";

export class ToolCalls {
  /** The declared tools that have a handler. */
  readonly tools = new Map<string, Handlers>();
  #open = new Map<string, Handlers>();

  constructor(private host: ExtensionHost) {}

  requests() {
    const { host } = this;
    return {
      handle: host.lasting((name: string, _, handlers) => {
        this.tools.set(name, handlers);
        host.onChange();
        return () => {
          if (this.tools.get(name) === handlers && this.tools.delete(name)) host.onChange();
        };
      }),
      invoke: (extension: string, tool: string, args: Data) =>
        invoke({ caller: host.extension.id, extension, tool, args }),
    };
  }

  /** False if it has no such tool now. */
  take({ callId, tool, args }: ToolCallEvent): boolean {
    const handlers = this.tools.get(tool);
    if (!handlers) return false;
    this.#open.set(callId, handlers);
    handlers.ask("run", callId, args).then(
      (result) => this.answer(callId, { result }),
      (error) => this.answer(callId, { error: messageOf(error) }),
    );
    return true;
  }

  /** Only a call that was given to this extension can be answered, and only once. */
  answer(callId: string, { result = null, error = null }: Record<string, unknown>): void {
    if (!this.#open.has(callId)) return;
    const outcome = error === null ? { result } : { error: `${error}` || "The tool failed." };
    events.emit(`tool.result.${callId}`, { callId, ...outcome });
    this.#open.delete(callId);
  }

  cancel(callId: string): void {
    this.#open.get(callId)?.tell("abort", callId);
    // Its own subscribers are still to be told of this cancellation.
    queueMicrotask(() => this.#open.delete(callId));
  }

  cancelAll(): void {
    for (const callId of this.#open.keys()) this.cancel(callId);
  }

  concerns(event: string): boolean {
    return this.#open.has(event.replace(/^tool\.(call|cancel|result)\./, ""));
  }
}
