/** One node, pod or deployment, and what can be done to it. */

import { useSignal } from "@preact/signals";
import { useLive } from "../../_cluster/src/live";
import { act } from "../../_cluster/src/tab";
import {
  Button,
  Check,
  Code,
  Field,
  Form,
  Pending,
  Section,
  Table,
  Title,
  Wrapped,
} from "../../_cluster/src/widgets";
import type { Cluster, Json, Target } from "./api";
import { describe } from "./describe";
import { opened, Rows } from "./Lists";
import { defaultContainer, logs } from "./tools";

interface Props {
  cluster: Cluster;
  object: Json;
  call(tool: string, args: object): void;
}

function NodeActions({ object: { metadata, spec }, call }: Props) {
  const node = metadata.name;
  const [losesData, force] = [useSignal(false), useSignal(false)];
  const drain = () =>
    call("kubectl_drain", {
      node,
      ignore_daemonsets: true,
      delete_emptydir_data: losesData.value,
      force: force.value,
    });
  return (
    <div class="row" style="gap:0.5rem 0.75rem">
      <Button
        onClick={() => call(spec.unschedulable ? "kubectl_uncordon" : "kubectl_cordon", { node })}
      >
        {spec.unschedulable ? "Uncordon" : "Cordon"}
      </Button>
      <Button onClick={drain}>Drain</Button>
      <Check state={losesData}>With emptyDir data</Check>
      <Check state={force}>With unmanaged pods</Check>
    </div>
  );
}

function Scale({ object: { metadata, spec }, call }: Props) {
  const { namespace, name } = metadata;
  const replicas = useSignal(`${spec.replicas}`);
  const scale = () =>
    call("kubectl_scale", {
      kind: "deployment",
      namespace,
      name,
      replicas: Number(replicas.value),
    });
  return (
    <Form onSubmit={scale}>
      <Field label="Replicas" state={replicas} isNumber />
      <Button>Scale</Button>
    </Form>
  );
}

function Logs({ cluster, object }: Props) {
  const { namespace, name: pod } = object.metadata;
  const containers = [...object.spec.containers, ...(object.spec.initContainers ?? [])];
  const [container, previous] = [useSignal(defaultContainer(object)), useSignal(false)];
  const args = { namespace, pod, container: container.value, previous: previous.value };
  const live = useLive(() => logs(cluster, args), [args]);
  return (
    <Section title="Log">
      <div class="row" style="align-items:end">
        <Field label="Container" state={container} choices={containers.map(({ name }) => name)} />
        <Check state={previous}>Its previous run</Check>
      </div>
      <Pending live={live} />
      {live.value && <Code label="Log" text={live.value} />}
    </Section>
  );
}

const Conditions = ({ conditions }: { conditions: Json[] }) => (
  <Table
    label="Conditions"
    columns={["Type", "Status", "Reason", "Message"]}
    rows={conditions.map(({ type, status, reason, message }) => [
      type,
      [type, status, reason, <Wrapped key="message">{message}</Wrapped>],
    ])}
  />
);

export function Detail(props: { ctx: Switchboard.Context; cluster: Cluster; target: Target }) {
  const { ctx, cluster, target } = props;
  const live = useLive(() => describe(cluster, target), [target]);
  const { object, events, pods } = live.value ?? {};
  const Actions = { nodes: NodeActions, deployments: Scale }[target.kind as string] ?? Logs;
  const close = () => {
    opened.value = null;
  };
  return (
    <>
      <Title onBack={close}>{[target.namespace, target.name].filter(Boolean).join("/")}</Title>
      <Pending live={live} />
      {object && (
        <>
          <Actions
            cluster={cluster}
            object={object}
            call={(tool, args) => act(ctx, "k8s-manager", tool, args)}
          />
          <Section title="Conditions">
            <Conditions conditions={object.status?.conditions ?? []} />
          </Section>
          {pods && (
            <Section title={pods.hasMore ? `Its first ${pods.rows.length} pods` : "Pods"}>
              <Rows kind="pods" rows={pods.rows} />
            </Section>
          )}
          <Section title="Events">
            <Rows kind="events" rows={events?.rows ?? []} />
          </Section>
          <Section title="Definition">
            <Code label="Definition" text={JSON.stringify(object, null, 2)} />
          </Section>
        </>
      )}
    </>
  );
}
