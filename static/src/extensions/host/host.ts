/** The page's side of one extension: everything that it asks for is checked here. */

import { events } from "../../bus/socket";
import { api } from "../../core/api";
import { boot } from "../../core/boot";
import { messageOf } from "../../core/errors";
import { t } from "../../core/i18n";
import { toast } from "../../core/toasts";
import type { Extension } from "../../core/types";
import { denyCallsOf } from "../invocations";
import { type Ask, check } from "../permissions";
import { type Data, decode, type Embed, type Methods, Peer, type Surroundings } from "../protocol";
import { Allowance, PageTime } from "./allowance";
import { chatRequests } from "./chat";
import { drawingRequests } from "./drawing";
import { Embeds } from "./embeds";
import { eventRequests } from "./events";
import { httpRequests } from "./http";
import { InPage } from "./in-page";
import { Line } from "./line";
import { recordRequests } from "./records";
import { Sandbox } from "./sandbox";
import { Storage } from "./storage";
import { ToolCalls } from "./tools";
import type { Transport, TransportOwner } from "./transport";

const MOST_REGISTRATIONS = 5000;
const LONGEST_REASON = 300;
const MOST_ERRORS_A_MINUTE = 10;
const FETCHING = /^(api|net|asset|store\.update|record\.\w+|chat\.(current|read|usage|complete))$/;

/** Reaches the handlers that came with one registration. */
export interface Handlers {
  tell(name: string, ...args: unknown[]): void;
  ask<T = Data>(name: string, ...args: unknown[]): Promise<T>;
}

export class ExtensionHost implements TransportOwner {
  state: Switchboard.Listing["state"] = "starting";
  /** Why it was stopped, if that was for a fault. */
  fault: string | undefined;
  readonly peer: Peer;
  readonly calls = new ToolCalls(this);
  readonly line = new Line();
  #transport: Transport;
  #storage: Storage;
  #embeds = new Embeds(this);
  #undo = new Map<number, () => void>();
  #messages = new Allowance();
  #pageTime = new PageTime();
  #errorTimes: number[] = [];
  #hasBegun = false;

  /** `onChange` is told when the state or the tools change. */
  constructor(
    public extension: Extension,
    readonly onChange: () => void,
  ) {
    const isTrusted = extension.manifest.permissions.includes("page:full");
    this.#transport = isTrusted ? new InPage(this) : new Sandbox(this);
    this.#storage = new Storage(this);
    const methods = { ...this.#transport.methods, ...this.#checked(this.#requests()) };
    this.peer = new Peer((text) => this.#transport.send(text), methods);
  }

  /** Runs the script, which has been loading since the host was made. */
  async begin(surroundings: () => Omit<Surroundings, "settings" | "dependencies">): Promise<void> {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    try {
      const stored = await this.#storage.open();
      const { manifest, settings, dependencies } = this.extension;
      const own = { manifest, settings, dependencies, stored };
      this.peer.notify("start", { ...surroundings(), ...own, user: boot.user });
    } catch (error) {
      this.fail(`Its stored data could not be read. ${messageOf(error)}`);
    }
  }

  update(changes: Partial<Surroundings>): void {
    this.peer.notify("update", changes);
  }

  stop(reason: string): void {
    if (this.state === "stopped") return;
    this.state = "stopped";
    this.peer.notify("stop");
    for (const undo of this.#undo.values()) undo();
    this.#undo.clear();
    this.#storage.close();
    this.line.close();
    denyCallsOf(this.extension.id);
    this.#transport.close();
    // The tools are withdrawn before their calls fail, so that the model is not offered them again.
    this.onChange();
    this.peer.close(`The extension was stopped. ${reason}`);
  }

  fail(reason: string): void {
    if (this.state === "stopped") return;
    this.fault = reason.slice(0, LONGEST_REASON) || "It failed, and gave no reason.";
    this.stop(this.fault);
    this.#announce(this.fault);
    toast(
      t("The extension “{name}” was stopped. {reason}", {
        name: this.extension.manifest.name,
        reason: this.fault,
      }),
    );
  }

  /** For an error that it can go on from, unless they keep coming. */
  report = (error: unknown): void => {
    if (this.state === "stopped") return;
    const message = messageOf(error).slice(0, LONGEST_REASON) || "An error with no message.";
    const now = performance.now();
    this.#errorTimes = [...this.#errorTimes.filter((time) => now - time < 60_000), now];
    if (this.#errorTimes.length > MOST_ERRORS_A_MINUTE) this.fail(`It keeps failing: ${message}`);
    else this.#announce(message);
  };

  receive(text: unknown): void {
    if (this.state === "stopped") return;
    try {
      const isInPage = this.#transport instanceof InPage;
      const message = decode(text, isInPage);
      // One in the page may save large documents, and the time that they take is counted below.
      if (!this.peer.isAwaited(message)) this.#messages.spend(isInPage ? 0 : String(text).length);
      this.#pageTime.spendOn(() => this.peer.receive(message));
    } catch (error) {
      this.fail(messageOf(error));
    }
  }

  embed(embed: Embed): HTMLElement {
    return this.#embeds.create(embed);
  }

  holder(id: number): HTMLElement {
    return this.#transport.holder(id);
  }

  /** Turns a function that sets something up, and returns its undoing, into a request. */
  lasting(setUp: (subject: Data, details: Data, handlers: Handlers) => () => void) {
    return (subject: Data, details: Data, id: number) => {
      if (this.#undo.has(id) || this.#undo.size >= MOST_REGISTRATIONS) {
        throw new Error(
          `It registered more than ${MOST_REGISTRATIONS} things, or one of them twice.`,
        );
      }
      const handlers: Handlers = {
        tell: (name, ...args) => this.peer.notify("callBack", id, name, ...args),
        ask: (name, ...args) => this.peer.request("callBack", id, name, ...args),
      };
      const undo = setUp(subject, details, handlers);
      if (this.state === "stopped") undo();
      else this.#undo.set(id, undo);
    };
  }

  #requests(): Record<Ask, Methods[string]> {
    return {
      ready: () => this.#becomeReady(),
      failed: (reason) => this.fail(`${reason}`),
      error: (message) => this.report(`${message}`),
      undo: (id) => {
        this.#undo.get(id)?.();
        this.#undo.delete(id);
      },
      store: (area, changes) => this.#storage.write(area, changes),
      "store.update": (values, revisions) => this.#storage.update(values, revisions),
      "frame.post": (id, data) => this.#embeds.post(id, data),
      ...this.calls.requests(),
      ...eventRequests(this),
      ...httpRequests(this),
      ...recordRequests(this),
      ...drawingRequests(this),
      ...chatRequests(this),
    };
  }

  #checked(requests: Record<Ask, Methods[string]>): Methods {
    const entries = Object.entries(requests).map(([ask, run]) => [
      ask,
      (...args: unknown[]) => {
        check(this.extension.manifest, ask as Ask, args);
        return FETCHING.test(ask) ? this.line.join(() => run(...args)) : run(...args);
      },
    ]);
    return Object.fromEntries(entries);
  }

  #becomeReady(): void {
    if (this.state !== "starting") return;
    this.state = "running";
    this.onChange();
    events.emit("extension.loaded", { id: this.extension.id });
  }

  #announce(message: string): void {
    const { id } = this.extension;
    console.warn(`Extension ${id}: ${message}`);
    events.emit("extension.error", { id, message });
    api("POST", `/extensions/${id}/errors`, { message }).catch(console.warn);
  }
}
