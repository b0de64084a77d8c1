/** Runs a `page:full` script in the page itself. It gets the same `ctx`, but nothing confines it. */

import { messageOf } from "../../core/errors";
import { Guest } from "../guest/guest";
import type { Platform } from "../guest/link";
import { assetUrl, fetchText, type Transport, type TransportOwner } from "./transport";

const nonce = document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? "";

/** Wrapped in a function, so that a later release can declare the same names again. */
function compile(code: string, url: string): Platform["main"] {
  const script: HTMLScriptElement & { main?: Platform["main"] } = document.createElement("script");
  script.nonce = nonce;
  script.text = `document.currentScript.main = (Extensions, Events) => (function () {${code}\n}).call(window);\n//# sourceURL=${url}`;
  let problem = "Its script could not be started.";
  const note = (event: ErrorEvent) => {
    event.preventDefault();
    problem = event.message;
  };
  addEventListener("error", note);
  document.head.appendChild(script).remove();
  removeEventListener("error", note);
  if (!script.main) throw new Error(problem);
  return script.main;
}

/** By each running extension's folder. */
const globals = new Map<string, Record<string, unknown>>();

// For `window.Extensions`, and for the scripts that it loads. Only the stack says whose code asks.
for (const name of ["Extensions", "Events"]) {
  Object.defineProperty(window, name, {
    configurable: true,
    get() {
      const folder = new Error().stack?.match(/https?:\S+?\/extensions\/[^/]+(?=\/assets\/)/)?.[0];
      return globals.get(folder ?? "")?.[name];
    },
    set: (value) => Object.defineProperty(window, name, { value, writable: true }),
  });
}

export class InPage implements Transport {
  readonly methods = {};
  #holders = new Map<number, HTMLElement>();
  #ids = new WeakMap<HTMLElement, number>();
  #nextId = 0;
  #loaded: HTMLElement[] = [];
  #listening = new AbortController();
  #guest: Promise<Guest | undefined>;

  constructor(private owner: TransportOwner) {
    const url = new URL(owner.extension.entry_url, location.href).href;
    this.#guest = fetchText(url)
      .then((code) => this.#start(compile(code, url), url.split("/assets/")[0] ?? url))
      .catch((error) => void owner.fail(messageOf(error)));
  }

  send(text: string): void {
    void this.#guest.then((guest) => guest?.receive(text));
  }

  holder(id: number): HTMLElement {
    return this.#holders.get(id) ?? document.createElement("span");
  }

  close(): void {
    this.#listening.abort();
    for (const element of this.#loaded) element.remove();
    this.#holders.clear();
  }

  #start(main: Platform["main"], folder: string): Guest {
    const { signal } = this.#listening;
    const guest = new Guest((text) => queueMicrotask(() => this.owner.receive(text)), {
      main: (Extensions, Events) => {
        globals.set(folder, { Extensions, Events });
        signal.addEventListener("abort", () => globals.delete(folder));
        main(Extensions, Events);
      },
      load: (path) => this.#load(path),
      share: (holder) => {
        this.#ids.set(holder, this.#nextId);
        this.#holders.set(this.#nextId, holder);
        return this.#nextId++;
      },
      unshare: (holder) => void this.#holders.delete(this.#ids.get(holder) ?? -1),
      embed: (embed) => this.owner.embed(embed),
    });
    // The page has one set of uncaught errors, and only their stacks say whose they are.
    const claim = (event: Event, error: unknown) => {
      if (!(error instanceof Error && error.stack?.includes(`${folder}/`))) return;
      event.preventDefault();
      guest.report(error);
    };
    addEventListener("error", (event) => claim(event, event.error), { signal });
    addEventListener("unhandledrejection", (event) => claim(event, event.reason), { signal });
    return guest;
  }

  #load(path: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const url = assetUrl(this.owner.extension, path);
      const element = path.endsWith(".css")
        ? Object.assign(document.createElement("link"), { rel: "stylesheet", href: url })
        : Object.assign(document.createElement("script"), { src: url });
      element.onload = () => resolve();
      element.onerror = () => reject(new Error(`${path} could not be loaded.`));
      this.#loaded.push(document.head.appendChild(element));
    });
  }
}
