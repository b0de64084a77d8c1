/** Ceph's Dashboard API, through the connection. */

import { sleep } from "../../_cluster/src/live";

type Json = Switchboard.Data;

const POOL_NAME = /^\w[\w.-]*$/;
const STILL_RUNNING = 202;
const POOL_FIELDS =
  "pool_name,type,size,min_size,pg_num,application_metadata,quota_max_bytes,stats";

export interface Osd {
  id: number;
  host: string;
  up: boolean;
  in: boolean;
  class: string;
  pgs: number;
  used_bytes: number;
  total_bytes: number;
}

export type Status = Awaited<ReturnType<Dashboard["status"]>>;

export class Dashboard {
  constructor(private ctx: Switchboard.Context) {}

  async status() {
    const { health, osd_map, pg_info, df } = await this.#read("/api/health/minimal");
    if (!health || !osd_map || !pg_info)
      throw new Error("This Ceph account may not read its health.");
    const osds: Json[] = osd_map.osds;
    return {
      health: health.status as string,
      warnings: (health.checks as Json[]).map(({ type, summary }) => `${type}: ${summary.message}`),
      osds: {
        total: osds.length,
        up: osds.filter((osd) => osd.up).length,
        in: osds.filter((osd) => osd.in).length,
      },
      pgs: pg_info.statuses as Record<string, number>,
      objects_misplaced: pg_info.object_stats.num_objects_misplaced as number,
      objects_degraded: pg_info.object_stats.num_objects_degraded as number,
      used_bytes: (df?.stats.total_used_raw_bytes ?? 0) as number,
      total_bytes: (df?.stats.total_bytes ?? 0) as number,
    };
  }

  async osds(): Promise<Osd[]> {
    const response = await this.#fetch("/api/osd");
    const total = Number(response.headers.get("x-total-count"));
    let osds: Json[] = await response.json();
    // A Dashboard that pages this list says how long it is. One that does not refuses a limit.
    if (total > osds.length) osds = await this.#read(`/api/osd?limit=${total}`);
    return osds
      .map((osd) => ({
        id: osd.id,
        host: osd.host?.name ?? "",
        up: !!osd.up,
        in: !!osd.in,
        class: osd.tree?.device_class ?? "",
        pgs: osd.stats.numpg,
        used_bytes: osd.stats.stat_bytes_used,
        total_bytes: osd.stats.stat_bytes,
      }))
      .sort((a, b) => a.id - b.id);
  }

  async pools() {
    const pools: Json[] = await this.#read(`/api/pool?stats=true&attrs=${POOL_FIELDS}`);
    return pools.map(({ pool_name, application_metadata, stats, ...pool }) => ({
      name: pool_name,
      ...pool,
      applications: application_metadata,
      used_bytes: stats?.bytes_used?.latest ?? 0,
      objects: stats?.objects?.latest ?? 0,
    }));
  }

  async mark(id: number, action: "in" | "out"): Promise<void> {
    await this.#fetch(`/api/osd/${Number(id)}/mark`, { method: "PUT", body: { action } });
  }

  /** The Dashboard answers after two seconds whether or not it is done, so this follows its task. */
  async changePool(
    verb: "create" | "edit" | "delete",
    pool: string,
    body: Json,
    signal: AbortSignal,
  ) {
    if (!POOL_NAME.test(pool)) throw new Error(`"${pool}" is not a valid name for a pool.`);
    const method = { create: "POST", edit: "PUT", delete: "DELETE" }[verb];
    const path = verb === "create" ? "/api/pool" : `/api/pool/${pool}`;
    if ((await this.#fetch(path, { method, body })).status !== STILL_RUNNING) return;
    const isOurs = ({ metadata }: Json) => metadata.pool_name === pool;
    while (true) {
      await sleep(1, signal);
      signal.throwIfAborted();
      const tasks = await this.#read(`/api/task?name=pool/${verb}`);
      if (tasks.executing_tasks.some(isOurs)) continue;
      // The newest is first.
      const task = tasks.finished_tasks.find(isOurs);
      if (task?.success) return;
      throw new Error(task?.exception?.detail ?? "Ceph does not say how it ended. Check the pool.");
    }
  }

  async #read(path: string): Promise<Json> {
    return (await this.#fetch(path)).json();
  }

  async #fetch(path: string, options?: Switchboard.RequestOptions): Promise<Response> {
    const response = await this.ctx.net.fetch("dashboard", path, options);
    if (response.ok) return response;
    const body = await response.json().catch(() => null);
    throw new Error(`Ceph answered ${response.status}. ${body?.detail ?? ""}`.trim());
  }
}
