import { directionOf, matches } from "./routes";

type Handler<T> = (data: T, name: string) => void;

type Priority = (name: string) => number | undefined;

/** Local events that describe a state, so that a late subscriber still needs the last one. */
const REPLAYED = ["model.selected", "chat.opened", "chat.draft.changed"];
const USUAL_PRIORITY = 50;
const PAGES_OWN = ["model.*", "surface.*", "extension.*", "chat.*", "settings.*"];

export class Bus {
  #subscriptions = new Set<{ pattern: string; handler: Handler<never>; priority?: Priority }>();
  #replays = new Map<string, () => Iterable<unknown>>();

  /** `transmit` sends a frame to the server, and says whether it could. */
  constructor(private transmit: (name: string, data: unknown) => boolean) {}

  /** Returns the function that unsubscribes. A lower priority hears an event first. */
  on<T>(pattern: string, handler: Handler<T>, priority?: Priority): () => void {
    const subscription = { pattern, handler, priority };
    this.#subscriptions.add(subscription);
    for (const [name, current] of this.#replays) {
      for (const data of matches(pattern, name) ? current() : []) handler(data as T, name);
    }
    return () => this.#subscriptions.delete(subscription);
  }

  /** Has each new subscriber to this event told what `current` then gives. */
  replay(name: string, current: () => Iterable<unknown>): void {
    this.#replays.set(name, current);
  }

  /** Publishes from this page. False means that it was for the server, which is out of reach. */
  emit(name: string, data: unknown): boolean {
    const direction = directionOf(name);
    if (direction === "to_client") throw new Error(`Only the server publishes ${name}.`);
    const sent = direction === "local" || this.transmit(name, data);
    if (REPLAYED.includes(name)) this.replay(name, () => [data]);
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
    const rank = ({ priority }: { priority?: Priority }) => priority?.(name) ?? USUAL_PRIORITY;
    const subscribers = [...this.#subscriptions].filter(({ pattern }) => matches(pattern, name));
    for (const { handler } of subscribers.sort((a, b) => rank(a) - rank(b))) {
      try {
        handler(data as never, name);
      } catch (error) {
        // One failing subscriber must not keep the event from the others.
        reportError(error);
      }
    }
  }
}
