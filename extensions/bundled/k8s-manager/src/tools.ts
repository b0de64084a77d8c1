import { count } from "../../_cluster/src/format";
import { handleTools } from "../../_cluster/src/live";
import { type Cluster, type Json, type Kind, pathOf } from "./api";
import { describe } from "./describe";
import { drain, setCordon } from "./drain";
import { asText, list } from "./tables";

const ROWS = 100;
const LOG_CHARACTERS = 60_000;

export async function logs(cluster: Cluster, args: Json): Promise<string> {
  const { namespace, pod, previous, tail = 200 } = args;
  const target = { kind: "pods", namespace, name: pod } as const;
  const container = args.container ?? defaultContainer(await cluster.get(target));
  const query = { container, previous, tailLines: tail };
  const text = await (await cluster.fetch(`${pathOf(target)}/log`, query)).text();
  // The server's own limitBytes would keep the start, and the end matters more.
  const isCut = text.length > LOG_CHARACTERS;
  return isCut ? `[Cut]\n${text.slice(-LOG_CHARACTERS)}` : text || "The log is empty.";
}

export const defaultContainer = ({ metadata, spec }: Json): string =>
  metadata.annotations?.["kubectl.kubernetes.io/default-container"] ?? spec.containers[0].name;

export function registerTools(ctx: Switchboard.Context, cluster: Cluster): void {
  handleTools(
    ctx,
    {
      async kubectl_get({ label_selector, field_selector, ...args }, { signal }) {
        const selectors = { labelSelector: label_selector, fieldSelector: field_selector };
        return asText(
          await list(cluster, { ...args, ...selectors, size: ROWS }, signal),
          args.offset,
        );
      },
      async kubectl_describe({ kind, name, namespace = "default" }) {
        const { object, events, pods } = await describe(cluster, { kind, name, namespace });
        const parts = [JSON.stringify(object), `Events:\n${asText(events)}`];
        return [...parts, ...(pods ? [`Pods:\n${asText(pods)}`] : [])].join("\n\n");
      },
      kubectl_logs: (args) => logs(cluster, args),
    },
    {
      async kubectl_scale({ kind, namespace, name, replicas }) {
        const path = pathOf({ kind: `${kind}s` as Kind, namespace, name });
        await cluster.patch(`${path}/scale`, { spec: { replicas } });
        return `The ${kind} ${namespace}/${name} is scaled to ${count(replicas, "replica")}.`;
      },
      async kubectl_cordon({ node }) {
        await setCordon(cluster, node, true);
        return `${node} is cordoned.`;
      },
      async kubectl_uncordon({ node }) {
        await setCordon(cluster, node, false);
        return `${node} takes new pods again.`;
      },
      kubectl_drain: (args, { signal }) => drain(cluster, args, signal),
    },
  );
}
