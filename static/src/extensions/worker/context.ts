/** The `ctx` that an extension is given. It is a convenience: the page trusts none of it. */

import { messageOf } from "../../core/errors";
import type { Manifest } from "../../core/types";
import { checkPublish, checkSubscribe, checkTool } from "../permissions";
import type { FromWorker } from "../protocol";

type Listener = (data: unknown, name: string) => unknown;
type ToolHandler = (args: unknown, call: { signal: AbortSignal }) => unknown;

export class Context {
  #listeners = new Map<number, { pattern: string; listener: Listener }>();
  #nextSubscription = 0;
  #handlers = new Map<string, ToolHandler>();
  #calls = new Map<string, AbortController>();

  constructor(
    private manifest: Manifest,
    private post: (message: FromWorker) => void,
  ) {}

  readonly api = {
    events: {
      on: (pattern: string, listener: Listener) => {
        checkSubscribe(this.manifest, pattern);
        const subscription = this.#nextSubscription++;
        this.#listeners.set(subscription, { pattern, listener });
        this.post({ type: "subscribe", subscription, pattern });
        return () => this.#unsubscribe(subscription);
      },
      off: (pattern: string, listener: Listener) => {
        for (const [subscription, held] of this.#listeners) {
          if (held.pattern === pattern && held.listener === listener)
            this.#unsubscribe(subscription);
        }
      },
      emit: (name: string, data?: unknown) => {
        checkPublish(this.manifest, name);
        this.post({ type: "emit", name, data });
      },
    },
    tools: {
      handle: (tool: string, handler: ToolHandler) => {
        checkTool(this.manifest, tool);
        this.#handlers.set(tool, handler);
        this.post({ type: "handle", tool });
      },
    },
  };

  async deliver(subscription: number, name: string, data: unknown): Promise<void> {
    await this.#listeners.get(subscription)?.listener(data, name);
  }

  async call(callId: string, tool: string, args: unknown): Promise<void> {
    const controller = new AbortController();
    this.#calls.set(callId, controller);
    try {
      const result = await this.#handlers.get(tool)?.(args, { signal: controller.signal });
      this.post({ type: "outcome", callId, result });
    } catch (error) {
      this.post({ type: "outcome", callId, error: messageOf(error).slice(0, 10_000) });
    } finally {
      this.#calls.delete(callId);
    }
  }

  cancel(callId: string): void {
    this.#calls.get(callId)?.abort();
  }

  cancelAll(): void {
    for (const controller of this.#calls.values()) controller.abort();
  }

  #unsubscribe(subscription: number): void {
    this.#listeners.delete(subscription);
    this.post({ type: "unsubscribe", subscription });
  }
}
