/** Lists as the API server itself lays them out for kubectl, which is far less to fetch than the objects. */

import { hasWords } from "../../_cluster/src/format";
import { CHUNK, type Cluster, isNamespaced, type Json, type Target } from "./api";

const AS_TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io";
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, y: 31_536_000 };

/** Cells, by the name of their column. */
export type Row = Record<string, string>;

export interface Listing extends Target {
  labelSelector?: string;
  fieldSelector?: string;
  search?: string;
  keeps?(row: Row): boolean;
  offset?: number;
  size: number;
}

export interface Page {
  rows: Row[];
  hasMore: boolean;
}

function rowsOf({ columnDefinitions, rows }: Json): Row[] {
  return (rows ?? []).map(({ cells, object }: Json) => ({
    ...(object?.metadata?.namespace && { Namespace: object.metadata.namespace }),
    ...Object.fromEntries(
      columnDefinitions.map(({ name }: Json, index: number) => [name, `${cells[index] ?? ""}`]),
    ),
  }));
}

/** From an age as Kubernetes writes it, such as 3m20s. One that it does not know counts as the oldest. */
function secondsOf(age = ""): number {
  const parts = [...age.matchAll(/(\d+)([smhdy])/g)];
  if (parts.length === 0) return Number.MAX_SAFE_INTEGER;
  return parts.reduce((sum, [, n, unit = ""]) => sum + Number(n) * (UNIT_SECONDS[unit] ?? 0), 0);
}

/** Reads from the start each time, since a continue token would show an old snapshot and then expire. */
export async function list(
  cluster: Cluster,
  listing: Listing,
  signal?: AbortSignal,
): Promise<Page> {
  const { kind, labelSelector, fieldSelector, search, keeps, offset = 0, size } = listing;
  // The server lists by name, so the newest events can be anywhere.
  const needed = kind === "events" ? Number.POSITIVE_INFINITY : offset + size + 1;
  const query = {
    labelSelector,
    fieldSelector,
    limit: search || keeps ? CHUNK : Math.min(CHUNK, needed),
    includeObject: isNamespaced(kind) ? "Metadata" : "None",
  };
  const isWanted = (row: Row) =>
    (keeps?.(row) ?? true) && hasWords(Object.values(row).join(" "), search);
  const rows: Row[] = [];
  for await (const chunk of cluster.chunks(
    { kind, namespace: listing.namespace },
    query,
    AS_TABLE,
  )) {
    signal?.throwIfAborted();
    rows.push(...rowsOf(chunk).filter(isWanted));
    if (rows.length >= needed) break;
  }
  if (kind === "events") rows.sort((a, b) => secondsOf(a["Last Seen"]) - secondsOf(b["Last Seen"]));
  return { rows: rows.slice(offset, offset + size), hasMore: rows.length > offset + size };
}

export function asText({ rows, hasMore }: Page, offset = 0): string {
  if (!rows[0]) return "None.";
  const lines = [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => cells.join("\t"));
  if (hasMore) lines.push(`There are more, from offset ${offset + rows.length}.`);
  return lines.join("\n");
}

export const isNodeReady = ({ Status = "" }: Row) => Status.split(",").includes("Ready");
