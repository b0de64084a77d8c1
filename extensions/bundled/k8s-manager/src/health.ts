/** Tells the other extensions when a node stops being ready, and when it is back or gone. */

import { ASKED, RECOVERED, UNHEALTHY } from "../../_cluster/src/nodes";
import type { Cluster } from "./api";
import { isNodeReady, list } from "./tables";

export class NodeHealth {
  /** Each unhealthy node's status. */
  #unhealthy = new Map<string, string>();

  constructor(
    private ctx: Switchboard.Context,
    private cluster: Cluster,
  ) {
    ctx.events.on(ASKED, () => this.#announce(new Map()));
  }

  /** Returns the unhealthy nodes' names. */
  async check(signal: AbortSignal): Promise<string[]> {
    const keeps = (row: Record<string, string>) => !isNodeReady(row);
    const listing = { kind: "nodes", keeps, size: Number.POSITIVE_INFINITY } as const;
    const { rows } = await list(this.cluster, listing, signal);
    const before = this.#unhealthy;
    this.#unhealthy = new Map(rows.map(({ Name = "", Status = "" }) => [Name, Status]));
    this.#announce(before);
    return [...this.#unhealthy.keys()];
  }

  #announce(known: Map<string, string>): void {
    for (const [node, status] of this.#unhealthy)
      if (!known.has(node)) this.ctx.events.emit(UNHEALTHY, { node, status });
    for (const node of known.keys())
      if (!this.#unhealthy.has(node)) this.ctx.events.emit(RECOVERED, { node });
  }
}
