/** The Kubernetes API, through the connection. */

export type Json = Switchboard.Data;

const GROUPS = {
  nodes: "/api/v1",
  namespaces: "/api/v1",
  persistentvolumes: "/api/v1",
  pods: "/api/v1",
  services: "/api/v1",
  events: "/api/v1",
  persistentvolumeclaims: "/api/v1",
  deployments: "/apis/apps/v1",
  statefulsets: "/apis/apps/v1",
  daemonsets: "/apis/apps/v1",
  replicasets: "/apis/apps/v1",
  jobs: "/apis/batch/v1",
  cronjobs: "/apis/batch/v1",
  poddisruptionbudgets: "/apis/policy/v1",
};
const CLUSTER_WIDE = ["nodes", "namespaces", "persistentvolumes"];
const NAME = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;
// As kubectl has it.
export const CHUNK = 500;

export type Kind = keyof typeof GROUPS;
type Query = Record<string, string | number | boolean | undefined>;

export interface Target {
  kind: Kind;
  namespace?: string;
  name?: string;
}

export const isNamespaced = (kind: Kind) => !CLUSTER_WIDE.includes(kind);

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly causes: { reason: string; message: string }[] = [],
  ) {
    super(message);
  }
}

export function pathOf({ kind, namespace, name }: Target): string {
  for (const each of [namespace, name])
    if (each !== undefined && !NAME.test(each)) throw new Error(`"${each}" is not a valid name.`);
  const scope = namespace && isNamespaced(kind) ? ["namespaces", namespace] : [];
  return [GROUPS[kind], ...scope, kind, ...(name ? [name] : [])].join("/");
}

async function refusalOf(response: Response): Promise<Refusal> {
  const { status } = response;
  if (status === 401) return new Refusal(status, "Kubernetes did not accept the credentials.");
  const body = await response.json().catch(() => null);
  return new Refusal(
    status,
    body?.message ?? `Kubernetes answered ${status}.`,
    body?.details?.causes,
  );
}

export class Cluster {
  constructor(private ctx: Switchboard.Context) {}

  async fetch(path: string, query: Query = {}, options?: Switchboard.RequestOptions) {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([name, value]) => [name, `${value}`]));
    const response = await this.ctx.net.fetch("cluster", `${path}?${search}`, options);
    if (!response.ok) throw await refusalOf(response);
    return response;
  }

  async get(target: Target): Promise<Json> {
    return (await this.fetch(pathOf(target))).json();
  }

  async patch(path: string, body: Json): Promise<void> {
    const headers = { "Content-Type": "application/merge-patch+json" };
    await this.fetch(path, {}, { method: "PATCH", headers, body });
  }

  /** A list, a chunk at a time, for as long as the caller goes on asking. */
  async *chunks(target: Target, query: Query, accept = "application/json"): AsyncGenerator<Json> {
    let next: string | undefined;
    do {
      const paged = { limit: CHUNK, ...query, continue: next };
      const response = await this.fetch(pathOf(target), paged, { headers: { Accept: accept } });
      const chunk = await response.json();
      yield chunk;
      next = chunk.metadata?.continue;
    } while (next);
  }

  async all(target: Target, query: Query): Promise<Json[]> {
    const items = [];
    for await (const chunk of this.chunks(target, query)) items.push(...(chunk.items ?? []));
    return items;
  }
}
