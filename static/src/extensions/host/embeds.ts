/** Nodes that the page draws for an extension: a frame, a download button, its settings, or the chat itself. */

import { h, render } from "preact";
import { t } from "../../core/i18n";
import { ChatPanel } from "../../ui/chat/ChatPanel";
import { AdminSettings } from "../../ui/extensions/AdminSettings";
import { OwnSettings } from "../../ui/extensions/OwnSettings";
import { checkEmbed } from "../permissions";
import type { Embed } from "../protocol";
import { drawDocumentChooser } from "./documents";
import { VisibleFrame } from "./frame";
import type { ExtensionHost } from "./host";

const MOST_FRAMES = 100;

let hasPanel = false;

/** Draws when it enters the page and cleans up when it leaves, so it can be put away and shown again. */
class EmbedElement extends HTMLElement {
  draw: () => () => void = () => () => {};
  #cleanUp: (() => void) | undefined;

  connectedCallback(): void {
    this.#cleanUp = this.draw();
  }

  disconnectedCallback(): void {
    this.#cleanUp?.();
    this.replaceChildren();
  }
}

customElements.define("switchboard-embed", EmbedElement);

function drawDownload(
  element: HTMLElement,
  { label, name, text }: Record<string, unknown>,
): () => void {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "button small",
  });
  button.textContent = `${label}`;
  button.onclick = () => {
    // Never the type that was asked for: opened as HTML, a blob would have our origin.
    const href = URL.createObjectURL(new Blob([`${text}`], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: `${name}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  element.append(button);
  return () => {};
}

function drawPanel(element: HTMLElement): () => void {
  // One at most, or a renderer could put a panel inside a panel without end.
  if (hasPanel) return () => {};
  hasPanel = true;
  render(h(ChatPanel, null), element);
  return () => {
    hasPanel = false;
    render(null, element);
  };
}

export class Embeds {
  #frames = new Map<number, VisibleFrame>();
  /** What was posted to a frame before it was shown. */
  #early = new Map<number, unknown[]>();

  constructor(private host: ExtensionHost) {}

  create(embed: Embed): HTMLElement {
    checkEmbed(this.host.extension.manifest, embed.kind);
    const element = new EmbedElement();
    element.dataset.kind = embed.kind;
    element.draw = () => {
      if (embed.kind === "frame") return this.#drawFrame(element, embed.id, Object(embed.options));
      if (embed.kind === "panel") return drawPanel(element);
      if (embed.kind === "settings")
        return this.#drawSettings(element, embed.id, Object(embed.options));
      if (embed.kind === "documents")
        return drawDocumentChooser(element, `${Object(embed.options).label}`, (news) =>
          this.host.peer.notify("framed", embed.id, news),
        );
      return drawDownload(element, Object(embed.options));
    };
    return element;
  }

  post(id: number, data: unknown): void {
    const frame = this.#frames.get(id);
    if (frame) frame.post(data);
    else if (this.#early.size < MOST_FRAMES)
      this.#early.set(id, [...(this.#early.get(id) ?? []).slice(-100), data]);
  }

  #drawSettings(
    element: HTMLElement,
    id: number,
    { names, adminOf }: Record<string, unknown>,
  ): () => void {
    const onSaved = () => this.host.peer.notify("framed", id, "saved");
    const { id: own, is_own: isUsers, dependencies } = this.host.extension;
    // No admin has reviewed a user's own extension, which could dress the form up as something else.
    const governed = isUsers ? undefined : [own, ...dependencies].find((each) => each === adminOf);
    if (governed) render(h(AdminSettings, { id: governed, onSaved }), element);
    else if (!adminOf) render(h(OwnSettings, { id: own, names, onSaved }), element);
    return () => render(null, element);
  }

  #drawFrame(element: HTMLElement, id: number, options: Switchboard.FrameOptions): () => void {
    if (this.#frames.size >= MOST_FRAMES || this.#frames.has(id)) {
      element.textContent = t("Too many frames are open to show this one.");
      return () => {};
    }
    const frame = new VisibleFrame(this.host, options, (data) =>
      this.host.peer.notify("framed", id, data),
    );
    this.#frames.set(id, frame);
    element.append(frame.element);
    for (const data of this.#early.get(id) ?? []) frame.post(data);
    this.#early.delete(id);
    return () => {
      this.#frames.delete(id);
      frame.close();
    };
  }
}
