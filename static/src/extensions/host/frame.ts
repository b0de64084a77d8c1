/** Shows an extension's own HTML in a sandboxed frame, which has none of our cookies or storage. */

import { boot } from "../../core/boot";
import { Allowance } from "./allowance";
import type { ExtensionHost } from "./host";
import { assetUrl, fetchText } from "./transport";

const TALLEST = 4000;

export class VisibleFrame {
  readonly element = document.createElement("iframe");
  #channel = new MessageChannel();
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
    const fetchAsset = async (path: string) => [
      path,
      await fetchText(assetUrl(host.extension, path)),
    ];
    Promise.all([loaded, ...[assets].flat().map(fetchAsset)]).then(([, ...files]) => {
      element.contentWindow?.postMessage({ html: `${html}`, files }, "*", [this.#channel.port2]);
    }, host.report);
  }

  /** Through the port, which holds it until the frame's own scripts have run. */
  post(data: unknown): void {
    this.#channel.port1.postMessage(data);
  }

  close(): void {
    this.#listening.abort();
    this.#channel.port1.close();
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
