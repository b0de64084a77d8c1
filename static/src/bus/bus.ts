import { directionOf, matches } from "./routes";

type Handler<T> = (data: T, name: string) => void;

/** Local events that describe a state, so that a late subscriber still needs the last one. */
const REPLAYED = ["model.selected"];
const PAGES_OWN = ["model.*", "surface.*", "extension.*"];

export class Bus {
  #subscriptions = new Set<{ pattern: string; handler: Handler<never> }>();
  #latest = new Map<string, unknown>();

  /** `transmit` sends a frame to the server, and says whether it could. */
  constructor(private transmit: (name: string, data: unknown) => boolean) {}

  /** Returns the function that unsubscribes. */
  on<T>(pattern: string, handler: Handler<T>): () => void {
    const subscription = { pattern, handler };
    this.#subscriptions.add(subscription);
    for (const [name, data] of this.#latest) {
      if (matches(pattern, name)) handler(data as T, name);
    }
    return () => this.#subscriptions.delete(subscription);
  }

  /** Publishes from this page. False means that it was for the server, which is out of reach. */
  emit(name: string, data: unknown): boolean {
    const direction = directionOf(name);
    if (direction === "to_client") throw new Error(`Only the server publishes ${name}.`);
    const sent = direction === "local" || this.transmit(name, data);
    if (REPLAYED.includes(name)) this.#latest.set(name, data);
    if (sent || direction === "both") this.#deliver(name, data);
    return sent;
  }

  /** Takes a frame from the server. A local event arrives so when an extension there publishes it. */
  receive(name: string, data: unknown): void {
    const direction = directionOf(name);
    const isPagesOwn = direction === "local" && PAGES_OWN.some((own) => matches(own, name));
    if (direction !== "to_server" && !isPagesOwn) this.#deliver(name, data);
  }

  #deliver(name: string, data: unknown): void {
    for (const { pattern, handler } of [...this.#subscriptions]) {
      if (!matches(pattern, name)) continue;
      try {
        handler(data as never, name);
      } catch (error) {
        // One failing subscriber must not keep the event from the others.
        reportError(error);
      }
    }
  }
}
