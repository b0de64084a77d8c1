/** Rebuilds a Worker's nodes in the page, patching them in place. Every record is untrusted. */

import type { Embed } from "../protocol";
import { allowedAttribute, allowedStyle, createElement } from "./allowed";
import { Inputs } from "./inputs";
import type { ElementRecord, Happening, NodeRecord } from "./records";

const MOST_NODES = 50_000;
// A browser's layout is recursive, and a deep enough tree crashes the tab.
const DEEPEST = 100;
/** Browsers would offer saved addresses and cards to these. */
const FILLABLE = ["input", "textarea", "select", "form"];

let mirrors = 0;

export class Mirror {
  #nodes = new Map<number, Node>();
  #ids = new WeakMap<Node, number>();
  #embedded = new WeakSet<Node>();
  #roots = new Set<Node>();
  #prefix = `x${mirrors++}-`;
  #inputs: Inputs;

  constructor(
    private embed: (embed: Embed) => HTMLElement,
    tell: (happening: Happening) => void,
  ) {
    this.#inputs = new Inputs(
      (node) => (this.#embedded.has(node) ? undefined : this.#ids.get(node)),
      tell,
    );
  }

  /** A holder. Its record may come later, and fills it in. */
  root(id: number): HTMLElement {
    const root = this.#nodes.get(id) ?? this.#add(id, document.createElement("span"));
    if (!(root instanceof HTMLSpanElement))
      throw new Error("It shared something other than a holder.");
    if (!this.#roots.has(root)) this.#inputs.listenAt(root);
    this.#roots.add(root);
    return root;
  }

  apply(records: NodeRecord[], gone: number[]): void {
    for (const id of gone) this.#remove(id);
    const parents: Node[] = [];
    for (const record of records) {
      if ("text" in record) this.#patchText(record.id, `${record.text}`);
      else if ("embed" in record) this.#patchEmbed(record.id, record.embed, `${record.style}`);
      else parents.push(this.#patchElement(record));
    }
    this.#checkDepth(parents);
    // Laid out now, so that the time that takes counts as the extension's.
    document.body.getBoundingClientRect();
  }

  /** Never away from the page's own controls, where the next keys were meant for someone else. */
  focus(id: number): void {
    const [node, active] = [this.#nodes.get(id), document.activeElement];
    const isFree =
      !active || active === document.body || this.#ids.has(active) || active.matches("a");
    if (isFree && node instanceof HTMLElement && !this.#embedded.has(node)) node.focus();
  }

  #add<T extends Node>(id: number, node: T): T {
    if (this.#nodes.size >= MOST_NODES) {
      throw new Error(`It drew more than ${MOST_NODES.toLocaleString("en")} nodes.`);
    }
    this.#nodes.set(id, node);
    this.#ids.set(node, id);
    return node;
  }

  #remove(id: number): void {
    const node = this.#nodes.get(id);
    if (!node) return;
    this.#nodes.delete(id);
    this.#roots.delete(node);
    node.parentNode?.removeChild(node);
  }

  #patchText(id: number, text: string): void {
    const node = this.#nodes.get(id) ?? this.#add(id, document.createTextNode(""));
    if (node instanceof Text) node.data = text;
  }

  #patchEmbed(id: number, embed: Embed, style: string): void {
    if (!this.#nodes.has(id)) this.#embedded.add(this.#add(id, this.embed(embed)));
    const node = this.#nodes.get(id);
    if (node instanceof HTMLElement) setStyle(node, style);
  }

  #patchElement({ id, tag, attributes, children, written }: ElementRecord): Node {
    const node = this.#nodes.get(id) ?? this.#add(id, createElement(tag));
    // What the page drew inside an embed is never the extension's to change.
    if (!(node instanceof HTMLElement || node instanceof SVGElement) || this.#embedded.has(node))
      return node;
    this.#setAttributes(node, attributes);
    const wanted = children.flatMap((child) => this.#nodes.get(child) ?? []);
    setChildren(node, new Set(wanted.filter((child) => !this.#roots.has(child))));
    if (written) this.#inputs.write(node, written);
    return node;
  }

  #setAttributes(element: HTMLElement | SVGElement, given: [string, string][]): void {
    const wanted = new Map<string, string>();
    let style = "";
    for (const [anyCase, text] of given) {
      const name = `${anyCase}`.toLowerCase();
      if (name === "style") style = `${text}`;
      const value = allowedAttribute(element.localName, name, `${text}`, this.#prefix);
      if (value !== null) wanted.set(name === "viewbox" ? "viewBox" : name, value);
    }
    if (FILLABLE.includes(element.localName)) wanted.set("autocomplete", "off");
    for (const name of element.getAttributeNames()) {
      if (!wanted.has(name) && name !== "style") element.removeAttribute(name);
    }
    for (const [name, value] of wanted) {
      if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    }
    setStyle(element, style);
  }

  /** Of only the trees that have changed, since a long answer may hold hundreds of others. */
  #checkDepth(changed: Node[]): void {
    const isOwn = (node: Node | null) => !!node && this.#ids.has(node) && !this.#embedded.has(node);
    const withAncestors = new Set(changed);
    for (const { parentNode } of withAncestors) {
      if (parentNode && isOwn(parentNode)) withAncestors.add(parentNode);
    }
    let level = [...withAncestors].filter((node) => !isOwn(node.parentNode));
    for (let depth = 0; level.length > 0; depth++) {
      if (depth > DEEPEST) throw new Error(`Its markup nests over ${DEEPEST} levels.`);
      level = level.filter(isOwn).flatMap((node) => [...node.childNodes]);
    }
  }
}

function setStyle(element: HTMLElement | SVGElement, text: string): void {
  if (element.style.length > 0) element.style.cssText = "";
  for (const [property, value] of allowedStyle(text)) element.style.setProperty(property, value);
}

/** Moves others around the node that has the focus, because moving a node blurs it. */
function setChildren(parent: Element, wanted: Set<Node>): void {
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next: Node | null = parent.firstChild;
  for (const child of wanted) {
    if (child === next || (child.parentNode === parent && child.contains(document.activeElement))) {
      next = child.nextSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}
