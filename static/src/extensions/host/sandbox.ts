/** Runs one script in a Worker inside a sandboxed frame, and ends it if it hangs. */

import { boot } from "../../core/boot";
import { messageOf } from "../../core/errors";
import { lazyUrl } from "../../core/lazy";
import { Mirror } from "../mirror/mirror";
import { draws } from "../permissions";
import { fetchText, type Transport, type TransportOwner } from "./transport";

const PING_MS = 1000;
// Pings are counted, not timed, because a background tab's timers are slowed.
const MOST_MISSED_PINGS = 10;
const MOST_PINGS_TO_START = 30;
const STOP_GRACE_MS = 500;

const libraries = new Map<string, Promise<string>>();

function library(name: "worker.js" | "worker-dom.js"): Promise<string> {
  const source = libraries.get(name) ?? fetchText(lazyUrl(name));
  libraries.set(name, source);
  source.catch(() => libraries.delete(name));
  return source;
}

export class Sandbox implements Transport {
  #frame = document.createElement("iframe");
  #channel = new MessageChannel();
  #failures = new MessageChannel();
  #heartbeat = setInterval(() => this.#ping(), PING_MS);
  #pingsLeft = MOST_PINGS_TO_START;
  #mirror = new Mirror(
    (embed) => this.owner.embed(embed),
    (happening) => this.owner.peer.notify("happened", happening),
  );

  readonly methods = {
    mirror: this.#mirror.apply.bind(this.#mirror),
    focus: (id: number) => requestAnimationFrame(() => this.#mirror.focus(id)),
  };

  /** The frame loads while the source is still being fetched. */
  constructor(private owner: TransportOwner) {
    const { entry_url, manifest } = owner.extension;
    this.#channel.port1.onmessage = ({ data }) => {
      // It has started, although it may hang before its first ping.
      this.#pingsLeft = Math.min(this.#pingsLeft, MOST_MISSED_PINGS);
      owner.receive(data);
    };
    this.#failures.port1.onmessage = ({ data }) => owner.fail(String(data));
    const loaded = new Promise((onload) => {
      Object.assign(this.#frame, { hidden: true, onload, src: `${boot.base}/sandbox` });
    });
    this.#frame.sandbox.add("allow-scripts");
    document.body.append(this.#frame);
    const dom = draws(manifest) ? library("worker-dom.js") : "";
    Promise.all([fetchText(entry_url), dom, library("worker.js"), loaded]).then(
      ([code, dom, runtime]) => {
        // The function is hoisted, and starts on line 1 so that errors name the author's lines.
        const script = `function extensionMain() {${code}\n}\n${dom}\n${runtime}`;
        const ports = [this.#channel.port2, this.#failures.port2];
        // A sandboxed frame has no origin that could be named.
        this.#frame.contentWindow?.postMessage(script, "*", ports);
      },
      (error) => owner.fail(messageOf(error)),
    );
  }

  send(text: string): void {
    this.#channel.port1.postMessage(text);
  }

  holder(id: number): HTMLElement {
    return this.#mirror.root(id);
  }

  close(): void {
    clearInterval(this.#heartbeat);
    for (const { port1 } of [this.#channel, this.#failures]) {
      port1.onmessage = null;
      port1.close();
    }
    setTimeout(() => this.#frame.remove(), STOP_GRACE_MS);
  }

  #ping(): void {
    if (this.#pingsLeft-- <= 0) this.owner.fail("It stopped responding.");
    this.owner.peer.request("ping").then(
      () => {
        this.#pingsLeft = MOST_MISSED_PINGS;
      },
      () => {},
    );
  }
}
