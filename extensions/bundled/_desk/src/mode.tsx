/** Where a mode with a main area and a sidebar is drawn. */

import { render, type VNode } from "preact";
import "./desk.css";

export function drawn(tag: string, className: string, content: VNode): HTMLElement {
  const root = Object.assign(document.createElement(tag), { className });
  render(content, root);
  return root;
}

/** `scope` is the class that the mode's own styles start from. */
export function drawMode(ctx: Switchboard.Context, scope: string, work: VNode, aside: VNode) {
  const main = drawn("div", `${scope} desk`, work);
  const sidebar = drawn("div", `${scope} desk-sidebar`, aside);
  return {
    main,
    activate() {
      ctx.ui.replace("surface-main", main);
      ctx.ui.replace("surface-footer", "");
      ctx.ui.replace("sidebar-content", sidebar);
    },
    remove() {
      for (const root of [main, sidebar]) render(null, root);
    },
  };
}

export type Mode = ReturnType<typeof drawMode>;

/** On a phone the sidebar is a dialog, which would go on covering what was chosen in it. */
export function leaveSidebar(): void {
  document.querySelector(".desk-sidebar")?.closest("dialog")?.close();
}
