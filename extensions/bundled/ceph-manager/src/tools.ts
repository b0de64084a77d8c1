import { count, some } from "../../_cluster/src/format";
import { handleTools, sleep } from "../../_cluster/src/live";
import { isSameMachine } from "../../_cluster/src/nodes";
import type { Dashboard, Status } from "./api";

const ROWS = 200;
const POLL_SECONDS = 2;
const MOVING = /remapped|backfill|recover|degraded|undersized|peering|stale/;

function isSettled(state: string): boolean {
  const words = state.split("+");
  return words.includes("active") && words.includes("clean") && !MOVING.test(state);
}

export const unsettled = ({ pgs }: Status) =>
  Object.entries(pgs).flatMap(([state, number]) =>
    isSettled(state) ? [] : [`${number} ${state}`],
  );

async function waitForRebalance(
  ceph: Dashboard,
  period: number,
  seconds: number,
  signal: AbortSignal,
) {
  // OSDs and the manager each report once a period, so until then Ceph looks as it did before a change.
  const settledSeconds = 2 * Math.max(1, period) + POLL_SECONDS;
  const deadline = Date.now() + seconds * 1000;
  let movedAt = Date.now();
  while (true) {
    signal.throwIfAborted();
    const status = await ceph.status();
    const moving = unsettled(status);
    if (moving.length > 0) movedAt = Date.now();
    else if (Date.now() - movedAt >= settledSeconds * 1000)
      return `Ceph has rebalanced: every placement group is active and clean. ${status.health}.`;
    if (Date.now() >= deadline) {
      const objects = `${count(status.objects_misplaced, "object")} misplaced, ${status.objects_degraded} degraded`;
      const groups = some(moving) || "clean, but only just";
      throw new Error(
        `Ceph has not settled in ${seconds} s. Placement groups: ${groups}. ${objects}.`,
      );
    }
    await sleep(POLL_SECONDS, signal);
  }
}

/** The prompt named the host, so each OSD must really be on it. */
async function mark(
  ceph: Dashboard,
  action: "in" | "out",
  host: string,
  ids: number[],
  signal: AbortSignal,
) {
  const there = (await ceph.osds())
    .filter((osd) => isSameMachine(osd.host, host))
    .map(({ id }) => id);
  const strays = ids.filter((id) => !there.includes(id));
  if (strays.length > 0) {
    const has = `It has ${there.join(", ") || "none"}.`;
    throw new Error(`Nothing was changed: ${host} does not have OSD ${strays.join(", ")}. ${has}`);
  }
  for (const [index, id] of ids.entries()) {
    signal.throwIfAborted();
    await ceph.mark(id, action).catch(({ message }) => {
      const done = ids.slice(0, index).join(", ") || "none";
      throw new Error(`OSD ${id} was not marked ${action}. ${message} Marked before it: ${done}.`);
    });
  }
  return `OSD ${ids.join(", ")} on ${host} ${ids.length > 1 ? "are" : "is"} marked ${action}.`;
}

export function registerTools(ctx: Switchboard.Context, ceph: Dashboard): void {
  handleTools(
    ctx,
    {
      ceph_status: () => ceph.status(),
      ceph_pools: () => ceph.pools(),
      async ceph_osds({ host, offset = 0 }) {
        const osds = (await ceph.osds()).filter((osd) => !host || isSameMachine(osd.host, host));
        return { total: osds.length, osds: osds.slice(offset, offset + ROWS) };
      },
      ceph_wait_rebalance: ({ timeout_seconds = 600 }, { signal }) =>
        waitForRebalance(ceph, ctx.settings.stats_period, timeout_seconds, signal),
    },
    {
      ceph_osd_out: ({ host, ids }, { signal }) => mark(ceph, "out", host, ids, signal),
      ceph_osd_in: ({ host, ids }, { signal }) => mark(ceph, "in", host, ids, signal),
      async ceph_pool_create({ pool, application, size, pg_num = 32 }, { signal }) {
        // Ceph would take it for a change to the pool that is there.
        if ((await ceph.pools()).some(({ name }) => name === pool))
          throw new Error(`The pool ${pool} exists already.`);
        const body = {
          pool,
          pool_type: "replicated",
          pg_num,
          size,
          application_metadata: [application],
        };
        await ceph.changePool("create", pool, body, signal);
        return `The pool ${pool} is created.`;
      },
      async ceph_pool_set({ pool, property, value }, { signal }) {
        await ceph.changePool("edit", pool, { [property]: value }, signal);
        return `The pool ${pool} has ${property} set to ${value}.`;
      },
      async ceph_pool_delete({ pool }, { signal }) {
        // Ceph reports success for a pool that is not there, which would hide a mistyped name.
        if (!(await ceph.pools()).some(({ name }) => name === pool))
          throw new Error(`There is no pool ${pool}.`);
        await ceph.changePool("delete", pool, undefined, signal);
        return `The pool ${pool} is deleted.`;
      },
    },
  );
}
