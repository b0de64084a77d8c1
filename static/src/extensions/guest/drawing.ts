/** `ctx.ui` and `ctx.renderers`. Content goes into a holder, and the page is told where to show that. */

import { type Ask, check, checkEmbed } from "../permissions";
import type { Data, Embed } from "../protocol";
import type { Link } from "./link";

type Content = Switchboard.Content;

export class Drawing {
  #places = new Map<string, { holder: HTMLElement; undo: Switchboard.Undo }>();
  #frames = new Map<number, WeakRef<HTMLElement>>();
  #nextEmbed = 0;

  constructor(private link: Link) {}

  readonly ui: Switchboard.Ui = {
    inject: (region, content, key = "") => {
      const holder = this.#place("inject", region, `${key}`, content);
      const placed = holder?.firstChild;
      // Only while it is still this content that is there.
      return () =>
        void (holder?.firstChild === placed && this.#place("inject", region, `${key}`, null));
    },
    replace: (region, content) => void this.#place("replace", region, "", content),
    restore: (region) => void this.#place("replace", region, "", null),
    frame: (options) => {
      const id = this.#nextEmbed;
      const frame = this.embed({ kind: "frame", options });
      this.#frames.set(id, new WeakRef(frame));
      return Object.assign(frame, {
        post: (data: Data) => this.link.notify("frame.post", id, data),
      });
    },
    download: (options) => this.embed({ kind: "download", options }),
    documents: (options) => this.#heard({ kind: "documents", options }),
    settings: (names) => this.#form({ names }),
    adminSettings: (extension = this.link.manifest.id) => this.#form({ adminOf: extension }),
  };

  readonly renderers: Switchboard.Renderers = {
    block: (languages, render) => this.#renderer("render.block", [languages].flat(), render),
    inline: (markers, render) => this.#renderer("render.inline", markers, render),
    table: (render) => this.#renderer("render.table", null, render),
    toolResult: (tool, render) => this.#renderer("render.tool", tool, render),
  };

  embed(embed: Omit<Embed, "id">): HTMLElement {
    checkEmbed(this.link.manifest, embed.kind);
    return this.link.platform.embed({ ...embed, id: this.#nextEmbed++ } as Embed);
  }

  hearFromFrame(id: number, data: unknown): void {
    this.#frames
      .get(id)
      ?.deref()
      ?.dispatchEvent(Object.assign(new Event("message"), { data }));
  }

  #form(options: Extract<Embed, { kind: "settings" }>["options"]): HTMLElement {
    return this.#heard({ kind: "settings", options });
  }

  /** A node to which the page sends `message` events. */
  #heard(embed: Omit<Embed, "id">): HTMLElement {
    const id = this.#nextEmbed;
    const node = this.embed(embed);
    this.#frames.set(id, new WeakRef(node));
    return node;
  }

  #place(ask: Ask, region: string, key: string, content: Content | null): HTMLElement | undefined {
    check(this.link.manifest, ask, [region]);
    const name = `${ask} ${region} ${key}`;
    const place = this.#places.get(name);
    if (content === null || content === undefined) {
      this.#places.delete(name);
      place?.undo();
      if (place) this.link.platform.unshare(place.holder);
      return undefined;
    }
    if (place) {
      // Putting a node back where it is would take the focus from it.
      if (place.holder.firstChild !== content) place.holder.replaceChildren(content);
      return place.holder;
    }
    const holder = this.#hold(content);
    const node = this.link.platform.share(holder);
    this.#places.set(name, { holder, undo: this.link.register(ask, region, { key, node }) });
    return holder;
  }

  #hold(content: Content): HTMLElement {
    const holder = document.createElement("span");
    holder.append(content);
    return holder;
  }

  #renderer(ask: Ask, subject: unknown, render: Switchboard.Render<Data>): Switchboard.Undo {
    const { platform } = this.link;
    const holders = new Map<number, HTMLElement>();
    const release = (node: number) => {
      const holder = holders.get(node);
      if (holder && holders.delete(node)) platform.unshare(holder);
    };
    const undo = this.link.register(ask, subject, null, {
      release,
      draw: async (what: Data) => {
        const content = await render(what);
        if (content === null || content === undefined) return null;
        const holder = this.#hold(content);
        const node = platform.share(holder);
        holders.set(node, holder);
        return node;
      },
    });
    return () => {
      undo();
      for (const node of holders.keys()) release(node);
    };
  }
}
