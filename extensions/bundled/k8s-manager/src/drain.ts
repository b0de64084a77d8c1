/** Drains a node by kubectl's rules. */

import { count, some } from "../../_cluster/src/format";
import { messageOf, noteChange, sleep } from "../../_cluster/src/live";
import { type Cluster, type Json, pathOf, Refusal } from "./api";

const LONGEST_RETRY_SECONDS = 5;
const POLL_SECONDS = 1;
// Few, so that Stop takes effect soon.
const AT_ONCE = 8;
const MIRROR = "kubernetes.io/config.mirror";

export interface DrainOptions {
  node: string;
  ignore_daemonsets?: boolean;
  delete_emptydir_data?: boolean;
  force?: boolean;
  timeout_seconds?: number;
}

const nameOf = ({ metadata }: Json) => `${metadata.namespace}/${metadata.name}`;

const podsOn = (cluster: Cluster, node: string) =>
  cluster.all({ kind: "pods" }, { fieldSelector: `spec.nodeName=${node}` });

export const setCordon = (cluster: Cluster, node: string, unschedulable: boolean) =>
  cluster.patch(pathOf({ kind: "nodes", name: node }), { spec: { unschedulable } });

async function hasDaemonSet(cluster: Cluster, namespace: string, name: string): Promise<boolean> {
  try {
    return !!(await cluster.get({ kind: "daemonsets", namespace, name }));
  } catch (error) {
    if (error instanceof Refusal && error.status === 404) return false;
    throw error;
  }
}

/** "evict", "leave", or else why it stands in the way. */
async function verdictOn(cluster: Cluster, pod: Json, options: DrainOptions): Promise<string> {
  const { namespace, annotations = {}, ownerReferences = [] } = pod.metadata;
  const controller = ownerReferences.find((owner: Json) => owner.controller);
  const hasEnded = ["Succeeded", "Failed"].includes(pod.status?.phase);
  if (controller?.kind === "DaemonSet" && !hasEnded) {
    if (await hasDaemonSet(cluster, namespace, controller.name))
      return options.ignore_daemonsets ? "leave" : "belongs to a DaemonSet (ignore_daemonsets)";
    if (!options.force) return "belongs to a DaemonSet that is gone (force)";
  }
  if (MIRROR in annotations) return "leave";
  if (hasEnded) return "evict";
  if (pod.spec.volumes?.some((volume: Json) => volume.emptyDir) && !options.delete_emptydir_data)
    return "has emptyDir data (delete_emptydir_data)";
  return controller || options.force ? "evict" : "has no controller to replace it (force)";
}

interface Attempt {
  /** Why the pod is still there. */
  why: string;
  retryAt?: number;
  isHopeless?: boolean;
}

async function evict(cluster: Cluster, pod: Json, retryMs: number): Promise<Attempt> {
  const { namespace, name, uid } = pod.metadata;
  const body = {
    apiVersion: "policy/v1",
    kind: "Eviction",
    metadata: { namespace, name },
    // A StatefulSet gives the same name to the pod's successor, on another node.
    deleteOptions: { preconditions: { uid } },
  };
  try {
    const path = `${pathOf({ kind: "pods", namespace, name })}/eviction`;
    await cluster.fetch(path, {}, { method: "POST", body });
    return { why: "It is evicted, but its kubelet has not confirmed that it stopped." };
  } catch (error) {
    if (!(error instanceof Refusal)) return { why: messageOf(error), isHopeless: true };
    const { status, message, causes } = error;
    const why = [message, ...causes.map((cause) => cause.message)].join(" ");
    // It is gone or replaced already, a budget holds it, or its namespace is taking it away.
    const mayPass =
      [404, 409, 429].includes(status) ||
      causes.some(({ reason }) => reason === "NamespaceTerminating");
    return mayPass ? { why, retryAt: Date.now() + retryMs } : { why, isHopeless: true };
  }
}

/** Returns a line for each pod that is still there at the end. */
async function evictAll(
  cluster: Cluster,
  pods: Json[],
  options: DrainOptions,
  signal: AbortSignal,
) {
  const started = Date.now();
  const deadline = started + (options.timeout_seconds ?? 300) * 1000;
  const waiting = new Map<Json, Attempt>(pods.map((pod) => [pod, { why: "", retryAt: 0 }]));
  while (true) {
    const due = [...waiting].filter(
      ([, { retryAt }]) => retryAt !== undefined && retryAt <= Date.now(),
    );
    // Soon at first, since a budget often frees up as soon as a replacement is ready.
    const retryMs = Math.min(LONGEST_RETRY_SECONDS * 1000, Date.now() - started);
    for (let start = 0; start < due.length; start += AT_ONCE) {
      signal.throwIfAborted();
      const batch = due.slice(start, start + AT_ONCE);
      await Promise.all(
        batch.map(async ([pod]) => waiting.set(pod, await evict(cluster, pod, retryMs))),
      );
    }
    signal.throwIfAborted();
    const present = new Set((await podsOn(cluster, options.node)).map((pod) => pod.metadata.uid));
    for (const pod of waiting.keys()) if (!present.has(pod.metadata.uid)) waiting.delete(pod);
    if (Date.now() >= deadline || [...waiting.values()].every(({ isHopeless }) => isHopeless))
      return [...waiting].map(([pod, { why }]) => `${nameOf(pod)}: ${why}`);
    await sleep(POLL_SECONDS, signal);
  }
}

export async function drain(cluster: Cluster, options: DrainOptions, signal: AbortSignal) {
  const { node } = options;
  await setCordon(cluster, node, true);
  noteChange();
  const [toEvict, left, obstacles]: [Json[], string[], string[]] = [[], [], []];
  for (const pod of await podsOn(cluster, node)) {
    const verdict = await verdictOn(cluster, pod, options);
    if (verdict === "evict") toEvict.push(pod);
    else if (verdict === "leave") left.push(nameOf(pod));
    else obstacles.push(`${nameOf(pod)} ${verdict}`);
  }
  if (obstacles.length > 0) {
    const lines = some(obstacles, 50, "\n");
    throw new Error(
      `${node} is cordoned, and nothing was evicted. These need an option:\n${lines}`,
    );
  }
  const remaining = await evictAll(cluster, toEvict, options, signal);
  const evicted = `Evicted ${count(toEvict.length - remaining.length, "pod")}.`;
  if (remaining.length > 0) {
    const lines = some(remaining, 50, "\n");
    throw new Error(`${node} is cordoned, but not drained. ${evicted} These remain:\n${lines}`);
  }
  const stayed = left.length > 0 ? ` DaemonSet and mirror pods stay: ${some(left)}.` : "";
  return `${node} is drained and cordoned. ${evicted}${stayed}`;
}
