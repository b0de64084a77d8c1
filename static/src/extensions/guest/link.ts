/** The extension's end of its line to the page. Nothing in this folder is trusted by the page. */

import { messageOf } from "../../core/errors";
import type { Manifest } from "../../core/types";
import { type Ask, check, draws } from "../permissions";
import type { Data, Embed, Methods, Peer } from "../protocol";

/** What differs between the sandbox and the page. */
export interface Platform {
  /** Runs the entry script, with these globals. */
  main(extensions: typeof Extensions, events: Switchboard.Events): void;
  load(path: string, link: Link): Promise<void>;
  /** Makes an element visible to the page, which knows it by the number that this returns. */
  share(holder: HTMLElement): number;
  unshare(holder: HTMLElement): void;
  embed(embed: Embed): HTMLElement;
  /** Anything else that the page may ask of it. */
  methods?: Methods;
}

export class Link {
  #handlers = new Map<number, Methods>();
  #nextId = 0;

  constructor(
    readonly manifest: Manifest,
    readonly platform: Platform,
    private peer: Peer,
  ) {}

  notify(ask: Ask, ...args: unknown[]): void {
    check(this.manifest, ask, args);
    this.peer.notify(ask, ...args);
  }

  request<T = Data>(ask: Ask, ...args: unknown[]): Promise<T> {
    check(this.manifest, ask, args);
    return this.peer.request(ask, ...args);
  }

  /** Tells the page of something lasting, which it knows by a number, and may call back on. */
  register(ask: Ask, subject: unknown, details: unknown, handlers: Methods = {}): Switchboard.Undo {
    const id = this.#nextId++;
    this.notify(ask, subject, details, id);
    this.#handlers.set(id, handlers);
    return () => {
      if (this.#handlers.delete(id)) this.notify("undo", id);
    };
  }

  callBack(id: number, name: string, args: Data[]): unknown {
    return this.#handlers.get(id)?.[name]?.(...args);
  }

  report = (error: unknown): void => this.notify("error", this.explain(error));

  /** The sandbox has a `document` only for an extension that may draw. */
  explain(error: unknown): string {
    const message = messageOf(error).slice(0, 2000);
    const wantsDom = error instanceof ReferenceError && /\bdocument\b/.test(message);
    return wantsDom && !draws(this.manifest)
      ? `${message}. It needs a permission to draw, such as "dom:sidebar".`
      : message;
  }
}
