/** Gives the Worker a `document`. */

import { parseHTML } from "linkedom/worker";
import type { Peer } from "../protocol";
import { Controls } from "./controls";
import { addIdioms } from "./idioms";
import { Publisher } from "./publisher";

const GLOBALS = `document Node Text Element HTMLElement SVGElement DocumentFragment DOMParser Event
  CustomEvent MutationObserver HTMLInputElement HTMLTextAreaElement HTMLSelectElement`;

function startDom(peer: Peer): Publisher {
  const shim = parseHTML("<!doctype html><html><head></head><body></body></html>");
  for (const name of GLOBALS.split(/\s+/)) Object.assign(self, { [name]: Reflect.get(shim, name) });
  const changed = () => publisher.publishSoon();
  const publisher = new Publisher(peer, new Controls(changed));
  addIdioms();

  new MutationObserver(changed).observe(document, { childList: true, subtree: true });
  // The shim's observer misses changes made through `style`.
  const style = Object.getOwnPropertyDescriptor(Element.prototype, "style");
  Object.defineProperty(Element.prototype, "style", {
    get() {
      changed();
      return style?.get?.call(this);
    },
    set(text) {
      this.setAttribute("style", text);
    },
  });
  HTMLElement.prototype.focus = function () {
    publisher.focus(this);
  };
  return publisher;
}

Object.assign(self, { startDom });
