/** Runs one script in a Worker inside a sandboxed frame, and ends it if it hangs or floods. */

import { boot } from "../core/boot";
import { messageOf } from "../core/errors";
import { decode, LONGEST_MESSAGE, type ToWorker } from "./protocol";

const PING_MS = 1000;
// Pings are counted, not timed, because a background tab's timers are slowed.
const MOST_MISSED_PINGS = 10;
const MOST_PINGS_TO_START = 30;
const STOP_GRACE_MS = 500;
// A message costs one unit, and the longest one costs 200 more.
const BURST_UNITS = 2000;
const UNITS_PER_SECOND = 500;
const CHARACTERS_PER_UNIT = LONGEST_MESSAGE / 200;

export interface SandboxOwner {
  /** The message comes from untrusted code. Throwing ends the sandbox. */
  receive(message: Record<string, unknown>): void;
  fail(reason: string): void;
}

export class Sandbox {
  #frame = document.createElement("iframe");
  #channel = new MessageChannel();
  #failures = new MessageChannel();
  #heartbeat = setInterval(() => this.#ping(), PING_MS);
  #pingsLeft = MOST_PINGS_TO_START;
  #units = BURST_UNITS;
  #refilledAt = performance.now();

  /** The frame loads while the source is still being fetched. */
  constructor(
    source: Promise<string>,
    private owner: SandboxOwner,
  ) {
    this.#channel.port1.onmessage = ({ data }) => this.#receive(data);
    this.#failures.port1.onmessage = ({ data }) => owner.fail(String(data));
    const loaded = new Promise((onload) => {
      Object.assign(this.#frame, { hidden: true, onload, src: `${boot.base}/sandbox` });
    });
    this.#frame.sandbox.add("allow-scripts");
    document.body.append(this.#frame);
    Promise.all([source, loaded]).then(
      ([code]) => {
        // The function is hoisted, and starts on line 1 so that errors name the author's lines.
        const script = `function extensionMain() {${code}\n}\n${WORKER_RUNTIME}`;
        const ports = [this.#channel.port2, this.#failures.port2];
        // A sandboxed frame has no origin that could be named.
        this.#frame.contentWindow?.postMessage(script, "*", ports);
      },
      (error) => owner.fail(messageOf(error)),
    );
  }

  post(message: ToWorker): void {
    this.#channel.port1.postMessage(JSON.stringify(message));
  }

  /** Nothing more is heard from it, though it has a moment to clean up. */
  close(): void {
    this.post({ type: "stop" });
    clearInterval(this.#heartbeat);
    for (const { port1 } of [this.#channel, this.#failures]) {
      port1.onmessage = null;
      port1.close();
    }
    setTimeout(() => this.#frame.remove(), STOP_GRACE_MS);
  }

  #ping(): void {
    if (this.#pingsLeft-- > 0) this.post({ type: "ping" });
    else this.owner.fail("It stopped responding.");
  }

  #receive(text: unknown): void {
    try {
      const message = decode(text);
      this.#charge(1 + String(text).length / CHARACTERS_PER_UNIT);
      if (message.type === "pong" || message.type === "ready") this.#pingsLeft = MOST_MISSED_PINGS;
      if (message.type !== "pong") this.owner.receive(message);
    } catch (error) {
      this.owner.fail(messageOf(error));
    }
  }

  #charge(cost: number): void {
    const now = performance.now();
    const earned = ((now - this.#refilledAt) / 1000) * UNITS_PER_SECOND;
    this.#units = Math.min(BURST_UNITS, this.#units + earned) - cost;
    this.#refilledAt = now;
    if (this.#units < 0) throw new Error("It sent too many messages.");
  }
}
