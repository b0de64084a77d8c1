import type { Data } from "../protocol";
import type { Link } from "./link";

export class ToolsApi {
  #running = new Map<string, AbortController>();

  constructor(private link: Link) {}

  readonly api: Switchboard.Tools = {
    handle: (name, handler) =>
      this.link.register("handle", name, null, {
        run: async (callId: string, args: Data) => {
          const controller = new AbortController();
          this.#running.set(callId, controller);
          try {
            return await handler(args, { signal: controller.signal });
          } finally {
            this.#running.delete(callId);
          }
        },
        abort: (callId: string) => this.#running.get(callId)?.abort(),
      }),
    call: (extension, name, args = {}) => this.link.request("invoke", extension, name, args),
  };

  abortAll(): void {
    for (const controller of this.#running.values()) controller.abort();
  }
}
