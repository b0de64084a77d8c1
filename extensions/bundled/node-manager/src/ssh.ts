/** The sidecar's tools. */

import { isSameMachine } from "../../_cluster/src/nodes";

export const SIDECAR = "node-ssh";
/** As the sidecar pages its list. */
export const PAGE = 25;

export interface Metrics {
  node: string;
  error?: string;
  cpus: number;
  load: number;
  memory_percent: number;
  root_disk_percent: number;
  uptime_seconds: number;
}

export class Ssh {
  constructor(readonly ctx: Switchboard.Context) {}

  call(tool: string, args: object) {
    return this.ctx.tools.call(SIDECAR, tool, args);
  }

  list(search = "", offset = 0): Promise<{ total: number; nodes: string[] }> {
    return this.call("node_list", { search, offset });
  }

  async metrics(nodes: string[]): Promise<Metrics[]> {
    return nodes.length > 0 ? this.call("node_metrics", { nodes }) : [];
  }

  diagnose(node: string): Promise<Metrics & { report: Record<string, string> }> {
    return this.call("node_diagnose", { node });
  }

  /** The listed host that a Kubernetes node is. */
  async hostOf(node: string): Promise<string | undefined> {
    const { nodes } = await this.list(node.includes(".") ? node.split(".")[0] : node);
    return nodes.find((name) => name === node) ?? nodes.find((name) => isSameMachine(name, node));
  }
}
