import { OWN_EVENT } from "../permissions";
import type { Data } from "../protocol";
import type { Link } from "./link";

type Handler = (data: Data, name: string) => unknown;

export class EventsApi {
  #subscriptions = new Set<{ pattern: string; handler: Handler; undo: Switchboard.Undo }>();

  constructor(private link: Link) {}

  readonly api: Switchboard.Events = {
    on: (pattern, handler) => {
      const unregister =
        pattern === OWN_EVENT ? () => {} : this.link.register("listen", pattern, null, { handler });
      const undo = () => {
        this.#subscriptions.delete(subscription);
        unregister();
      };
      const subscription = { pattern, handler, undo };
      this.#subscriptions.add(subscription);
      return undo;
    },
    off: (pattern, handler) => {
      for (const held of this.#subscriptions) {
        if (held.pattern === pattern && held.handler === handler) held.undo();
      }
    },
    emit: (name, data) => this.link.notify("emit", name, data ?? {}),
  };

  deliverOwn(name: string, data: unknown): void {
    for (const { pattern, handler } of [...this.#subscriptions]) {
      if (pattern === name) (async () => handler(data, name))().catch(this.link.report);
    }
  }
}
