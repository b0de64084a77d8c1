/** Shows an extension's own HTML in a sandboxed frame, which has none of our cookies or storage. */

import { boot } from "../../core/boot";
import { Allowance } from "./allowance";
import type { ExtensionHost } from "./host";
import { assetUrl, fetchText } from "./transport";

const TALLEST = 4000;
// The frame's word of a press can come just after the focus has moved.
const PRESS_DELAY_MS = 50;
const MOST_THEFTS = 3;

export class VisibleFrame {
  readonly element = document.createElement("iframe");
  #channel = new MessageChannel();
  #presses = new MessageChannel();
  /** Whether the user has asked for the focus to move, by a press in the frame or by Tab. */
  #isInvited = false;
  #thefts = 0;
  #listening = new AbortController();
  #messages = new Allowance();

  constructor(
    private host: ExtensionHost,
    { title, html, assets = [], height }: Switchboard.FrameOptions,
    private hear: (data: unknown) => void,
  ) {
    const { element } = this;
    const loaded = new Promise((onload) =>
      Object.assign(element, { onload, title, src: `${boot.base}/frame` }),
    );
    element.sandbox.add("allow-scripts");
    if (height) this.#resize(height);
    this.#channel.port1.onmessage = ({ data }) => height || this.#resize(data);
    addEventListener("message", this.#onMessage, { signal: this.#listening.signal });
    this.#guardFocus();
    const fetchAsset = async (path: string) => [
      path,
      await host.line.join(() => fetchText(assetUrl(host.extension, path))),
    ];
    Promise.all([loaded, ...[assets].flat().map(fetchAsset)]).then(([, ...files]) => {
      const ports = [this.#channel.port2, this.#presses.port2];
      element.contentWindow?.postMessage({ html: `${html}`, files }, "*", ports);
    }, host.report);
  }

  /** Through the port, which holds it until the frame's own scripts have run. */
  post(data: unknown): void {
    this.#channel.port1.postMessage(data);
  }

  close(): void {
    this.#listening.abort();
    this.#channel.port1.close();
    this.#presses.port1.close();
  }

  /** A frame's script can take the focus, and with it the keys that were meant for the page. */
  #guardFocus(): void {
    const options = { signal: this.#listening.signal, capture: true };
    const invite = (isInvited: boolean) => {
      this.#isInvited = isInvited;
    };
    this.#presses.port1.onmessage = () => {
      if (this.#thefts > 0) this.element.focus();
      this.#thefts = 0;
      invite(true);
    };
    addEventListener("keydown", ({ key }) => invite(key === "Tab"), options);
    addEventListener("focusin", () => invite(false), options);
    addEventListener(
      "focusout",
      ({ target }) => {
        if (target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement)
          setTimeout(() => this.#giveFocusBack(target), PRESS_DELAY_MS);
      },
      options,
    );
  }

  #giveFocusBack(box: HTMLElement): void {
    if (this.#isInvited || document.activeElement !== this.element) return;
    box.focus();
    this.host.report("Its frame took the keyboard, unasked.");
    if (++this.#thefts >= MOST_THEFTS) this.element.remove();
  }

  #resize(height: unknown): void {
    this.element.style.height = `${Math.min(TALLEST, Math.ceil(Number(height)))}px`;
  }

  #onMessage = ({ source, data }: MessageEvent): void => {
    if (source !== this.element.contentWindow) return;
    try {
      this.#messages.spend(JSON.stringify(data ?? null).length);
      this.hear(data);
    } catch (error) {
      // The frame's HTML may be a model's, so only the frame goes.
      console.warn(`A frame of ${this.host.extension.id} was closed`, error);
      this.close();
      this.element.remove();
    }
  };
}
