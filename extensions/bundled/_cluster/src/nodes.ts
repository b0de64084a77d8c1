/** What the extensions tell each other of nodes. They share nothing else. */

import { signal } from "@preact/signals";

export const UNHEALTHY = "cluster.node.unhealthy";
export const RECOVERED = "cluster.node.recovered";
/** From one that has just started, and has missed what was said. */
export const ASKED = "cluster.node.asked";

/** The names of the unhealthy nodes, as heard on the bus. */
export const unhealthy = signal<string[]>([]);

export function followNodes(ctx: Switchboard.Context): void {
  ctx.events.on(UNHEALTHY, (data) => {
    const node = data?.node;
    if (typeof node === "string" && !unhealthy.value.includes(node))
      unhealthy.value = [...unhealthy.value, node];
  });
  ctx.events.on(RECOVERED, (data) => {
    unhealthy.value = unhealthy.value.filter((each) => each !== data?.node);
  });
  ctx.events.emit(ASKED);
}

/** Ceph names a host without its domain, and Kubernetes often with it. */
export function isSameMachine(one: string, other: string): boolean {
  const [a, b] = [one.toLowerCase(), other.toLowerCase()];
  return a === b || a.split(".")[0] === b || b.split(".")[0] === a;
}
