/** Starts an extension's script, in either host, and answers the page for it. */

import type { Manifest, User } from "../../core/types";
import { type Data, decode, Peer, type StorageArea, type Surroundings } from "../protocol";
import { Context } from "./context";
import { Link, type Platform } from "./link";

export interface Start extends Surroundings {
  manifest: Manifest;
  user: User;
  stored: Record<StorageArea, Record<string, Data>>;
}

export class Guest {
  readonly peer: Peer;
  #link: Link | undefined;
  #context: Context | undefined;

  constructor(
    send: (text: string) => void,
    private platform: Platform,
  ) {
    const sendWithinLimits = (text: string) => {
      // This throws to the author, where the page would stop the whole extension.
      decode(text, this.#link?.manifest.permissions.includes("page:full"));
      send(text);
    };
    this.peer = new Peer(sendWithinLimits, {
      ...platform.methods,
      start: (start) => this.#start(start),
      stop: () => this.#context?.stop(),
      update: (changes) => this.#context?.update(changes),
      stored: (area, values) => this.#context?.areas[area as StorageArea].hear(values),
      framed: (id, data) => this.#context?.drawing.hearFromFrame(id, data),
      callBack: (id, name, ...args) => this.#link?.callBack(id, name, args),
    });
  }

  async receive(text: string): Promise<void> {
    try {
      await this.peer.receive(JSON.parse(text));
    } catch (error) {
      this.report(error);
    }
  }

  report(error: unknown): void {
    this.#link?.report(error);
  }

  async #start(start: Start): Promise<void> {
    this.#link = new Link(start.manifest, this.platform, this.peer);
    this.#context = new Context(this.#link, start);
    try {
      await this.#context.start();
      this.#link.notify("ready");
    } catch (error) {
      this.#link.notify("failed", this.#link.explain(error));
    }
  }
}
