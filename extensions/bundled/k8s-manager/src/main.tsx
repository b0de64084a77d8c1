import { useEffect, useMemo } from "preact/hooks";
import { some } from "../../_cluster/src/format";
import { noteChange, useLive } from "../../_cluster/src/live";
import { Commands, registerTab, Step } from "../../_cluster/src/tab";
import { Alarm, Embedded } from "../../_cluster/src/widgets";
import { Cluster } from "./api";
import { Detail } from "./Detail";
import { NodeHealth } from "./health";
import { Lists, opened, showUnhealthy } from "./Lists";
import { list } from "./tables";
import { registerTools } from "./tools";

const HEALTH_SECONDS = 5;
const READ_SECRET = "kubectl -n kube-system get secret switchboard -o go-template=";

function Steps({ ctx }: { ctx: Switchboard.Context }) {
  const { value: text } = useLive(() => ctx.assets.text("rbac.yaml"), [], 3600);
  const file = { label: "Download switchboard.yaml", name: "switchboard.yaml" };
  const download = useMemo(() => text && ctx.ui.download({ ...file, text }), [text]);
  return (
    <>
      <Step title="Make an account for it">
        <p>It can look, scale, cordon and evict. It cannot read Secrets.</p>
        {download && <Embedded node={download} />}
        <Commands lines={["kubectl apply -f switchboard.yaml"]} />
      </Step>
      <Step title="Print the address, the CA certificate and the token">
        <Commands
          lines={[
            "kubectl config view --minify -o jsonpath='{..server}'",
            `${READ_SECRET}'{{index .data "ca.crt" | base64decode}}'`,
            `${READ_SECRET}'{{.data.token | base64decode}}'`,
          ]}
        />
      </Step>
    </>
  );
}

function Alert({ ctx, health }: { ctx: Switchboard.Context; health: NodeHealth }) {
  const check = async (signal: AbortSignal) => (ctx.settings.url ? health.check(signal) : []);
  const { value: nodes = [], error } = useLive(check, [], HEALTH_SECONDS);
  useEffect(() => void (nodes.length > 0 && noteChange()), [`${nodes}`]);
  const show = () => {
    if (!error) showUnhealthy(nodes);
    ctx.surfaces.activate("kubernetes");
  };
  if (!error && nodes.length === 0) return null;
  return (
    <Alarm source="Kubernetes" tone="bad" onClick={show}>
      {error
        ? "its nodes cannot be read."
        : `${some(nodes, 3)} ${nodes.length > 1 ? "are" : "is"} not ready.`}
    </Alarm>
  );
}

Extensions.register({
  id: "k8s-manager",
  init(ctx) {
    const cluster = new Cluster(ctx);
    const health = new NodeHealth(ctx, cluster);
    registerTools(ctx, cluster);
    registerTab({
      ctx,
      surface: "kubernetes",
      title: "Kubernetes",
      isSetUp: async () => !!ctx.settings.url,
      async check() {
        const { rows } = await list(cluster, { kind: "nodes", size: 1 });
        return `Connected. ${rows[0] ? `Its first node is ${rows[0].Name}.` : "It has no nodes."}`;
      },
      Steps: () => <Steps ctx={ctx} />,
      Alert: () => <Alert ctx={ctx} health={health} />,
      Screen: () =>
        opened.value ? (
          <Detail
            key={JSON.stringify(opened.value)}
            ctx={ctx}
            cluster={cluster}
            target={opened.value}
          />
        ) : (
          <Lists cluster={cluster} />
        ),
    });
  },
});
