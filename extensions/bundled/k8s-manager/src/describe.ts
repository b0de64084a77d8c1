import type { Cluster, Json, Target } from "./api";
import { list } from "./tables";

const HIDDEN = "[hidden]";
const NOISE = ["managedFields", "kubectl.kubernetes.io/last-applied-configuration", "images"];
const SECRET_NAME = /pass|pwd|secret|token|key|credential|auth|dsn/i;
const SECRET_OPTION = /([\w-]{0,40}(?:password|secret|token|api-?key)[\w-]{0,40}=)\S+/gi;
const PASSWORD_IN_URL = /(:\/\/[^\s/:@]*:)[^\s/@]+@/g;

/** Without what only tools read, and without the passwords that people write straight into a pod. */
function tidied(object: Json): Json {
  const text = JSON.stringify(object, function (this: Json, key, value) {
    if (NOISE.includes(key)) return undefined;
    if (typeof value !== "string") return value;
    if (key === "value" && SECRET_NAME.test(this.name ?? "")) return HIDDEN;
    return value.replace(PASSWORD_IN_URL, `$1${HIDDEN}@`).replace(SECRET_OPTION, `$1${HIDDEN}`);
  });
  return JSON.parse(text);
}

export async function describe(cluster: Cluster, target: Target) {
  const object = tidied(await cluster.get(target));
  const { name, namespace } = object.metadata;
  const about = `involvedObject.kind=${object.kind},involvedObject.name=${name}`;
  const [events, pods] = await Promise.all([
    list(cluster, { kind: "events", namespace, fieldSelector: about, size: 20 }),
    target.kind === "nodes"
      ? list(cluster, { kind: "pods", fieldSelector: `spec.nodeName=${name}`, size: 250 })
      : undefined,
  ]);
  return { object, events, pods };
}
