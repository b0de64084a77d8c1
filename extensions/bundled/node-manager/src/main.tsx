import { count } from "../../_cluster/src/format";
import { useLive } from "../../_cluster/src/live";
import { followNodes, unhealthy } from "../../_cluster/src/nodes";
import { Commands, registerTab, Step } from "../../_cluster/src/tab";
import { Alarm } from "../../_cluster/src/widgets";
import { Host } from "./Host";
import { Hosts, opened } from "./Hosts";
import { SIDECAR, Ssh } from "./ssh";

// When a whole rack fails, the rest are a click away.
const MOST_ALERTS = 2;

const Steps = () => (
  <>
    <Step title="Make a key, and let it in">
      <p>Unless the account is root, packages and services need sudo without a password.</p>
      <Commands
        lines={["ssh-keygen -t ed25519 -f switchboard", "ssh-copy-id -i switchboard USER@ADDRESS"]}
      />
    </Step>
    <Step title="Collect the hosts' own keys">
      <p>
        Do this on a network that you trust, with each address as you will list it. A host that
        shows another key is refused.
      </p>
      <Commands lines={["ssh-keyscan ADDRESS..."]} />
    </Step>
  </>
);

function Alert({ ssh, node }: { ssh: Ssh; node: string }) {
  const measure = async () => {
    const host = await ssh.hostOf(node);
    return host ? ((await ssh.metrics([host]))[0] ?? null) : null;
  };
  const { value: metrics } = useLive(measure, [node], 60);
  if (!metrics) return null;
  const show = () => {
    opened.value = metrics.node;
    ssh.ctx.surfaces.activate("hosts");
  };
  const { error, load, memory_percent, root_disk_percent } = metrics;
  return (
    <Alarm source="Hosts" tone={error ? "bad" : "warn"} onClick={show}>
      {error
        ? `${node} cannot be reached over SSH.`
        : `${node} has load ${load}, memory ${memory_percent}%, disk ${root_disk_percent}%.`}
    </Alarm>
  );
}

async function check(ssh: Ssh): Promise<string> {
  const { total, nodes } = await ssh.list();
  const errors = (await ssh.metrics(nodes)).flatMap(({ error }) => error ?? []);
  if (errors.length > 0) throw new Error([...new Set(errors)].join("\n\n"));
  return `Connected to ${total > nodes.length ? "the first " : ""}${count(nodes.length, "host")}.`;
}

Extensions.register({
  id: "node-manager",
  init(ctx) {
    const ssh = new Ssh(ctx);
    const close = () => {
      opened.value = null;
    };
    followNodes(ctx);
    registerTab({
      ctx,
      surface: "hosts",
      title: "your hosts",
      configures: SIDECAR,
      isSetUp: async () => (await ssh.list()).total > 0,
      check: () => check(ssh),
      Steps,
      Alert: () => (
        <div class="stack" style="gap:0.5rem">
          {unhealthy.value.slice(0, MOST_ALERTS).map((node) => (
            <Alert key={node} ssh={ssh} node={node} />
          ))}
        </div>
      ),
      Screen: () =>
        opened.value ? (
          <Host key={opened.value} ssh={ssh} node={opened.value} onBack={close} />
        ) : (
          <Hosts ssh={ssh} />
        ),
    });
  },
});
