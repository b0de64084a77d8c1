/** Describes the shared nodes to the page, sending only those that have changed. */

import type { Happening, NodeRecord } from "../mirror/records";
import { type Embed, LONGEST_MESSAGE, type Peer } from "../protocol";
import type { Controls } from "./controls";

const SHORTEST_GAP_MS = 16;
const TEXT_NODE = 3;
const ELEMENT_NODE = 1;

export class Publisher {
  #roots = new Set<HTMLElement>();
  #ids = new WeakMap<Node, number>();
  #embeds = new WeakMap<Node, Embed>();
  #published = new Map<number, { node: Node; text: string }>();
  #nextId = 0;
  #publishedAt = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private peer: Peer,
    private controls: Controls,
  ) {}

  share(holder: HTMLElement): number {
    this.#roots.add(holder);
    // In the document, so that it is observed, and found by getElementById.
    document.body.append(holder);
    return this.#idOf(holder);
  }

  unshare(holder: HTMLElement): void {
    this.#roots.delete(holder);
    holder.remove();
  }

  embed(embed: Embed): HTMLElement {
    const placeholder = document.createElement("div");
    this.#embeds.set(placeholder, embed);
    return placeholder;
  }

  focus(node: Node): void {
    // Later, because a script often focuses a node just before it shows it.
    queueMicrotask(() => {
      this.#publish();
      this.peer.notify("focus", this.#idOf(node));
    });
  }

  dispatch({ node, type, bubbles, fields, control }: Happening): void {
    const target = this.#published.get(node)?.node as Element | undefined;
    if (!target) return;
    if (control) this.controls.absorb(target, control);
    if (type === "toggle") target.toggleAttribute("open", fields.newState === "open");
    const event = Object.assign(new Event(type, { bubbles, cancelable: true }), fields);
    target.dispatchEvent(event);
    // The shim clears this, and an async handler reads it later.
    Object.assign(event, { target });
  }

  publishSoon(): void {
    const wait = Math.max(0, this.#publishedAt + SHORTEST_GAP_MS - performance.now());
    this.#timer ??= setTimeout(() => this.#publish(), wait);
  }

  #publish(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#publishedAt = performance.now();
    const before = this.#published;
    this.#published = new Map();
    let batch: NodeRecord[] = [];
    let length = 0;
    for (const [node, record] of this.#describe()) {
      const text = JSON.stringify(record);
      this.#published.set(record.id, { node, text });
      if (before.get(record.id)?.text === text) continue;
      if (length + text.length > LONGEST_MESSAGE / 2) {
        this.peer.notify("mirror", batch, []);
        [batch, length] = [[], 0];
      }
      batch.push(record);
      length += text.length;
    }
    const gone = [...before.keys()].filter((id) => !this.#published.has(id));
    if (batch.length + gone.length > 0) this.peer.notify("mirror", batch, gone);
  }

  /** Children before their parents, so that the page knows every node that a record names. */
  #describe(): [Node, NodeRecord][] {
    const nodes: Node[] = [...this.#roots];
    const described: [Node, NodeRecord][] = [];
    for (const node of nodes) {
      const shown = ({ nodeType }: Node) => nodeType === TEXT_NODE || nodeType === ELEMENT_NODE;
      const children = this.#embeds.has(node) ? [] : [...node.childNodes].filter(shown);
      for (const child of children) nodes.push(child);
      described.push([node, this.#recordOf(node, children)]);
    }
    return described.reverse();
  }

  #recordOf(node: Node, children: Node[]): NodeRecord {
    const id = this.#idOf(node);
    if (node.nodeType === TEXT_NODE) return { id, text: node.textContent ?? "" };
    const element = node as Element;
    const embed = this.#embeds.get(node);
    if (embed) return { id, embed, style: element.getAttribute("style") ?? "" };
    return {
      id,
      tag: element.localName.toLowerCase(),
      attributes: [...element.attributes].map(({ name, value }) => [name, value]),
      children: children.map((child) => this.#idOf(child)),
      written: this.controls.writtenTo(element),
    };
  }

  #idOf(node: Node): number {
    if (!this.#ids.has(node)) this.#ids.set(node, this.#nextId++);
    return this.#ids.get(node) as number;
  }
}
