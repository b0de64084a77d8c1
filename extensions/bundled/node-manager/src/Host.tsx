/** One host: its diagnostics, and what can be done to it. */

import { useSignal } from "@preact/signals";
import { split } from "shlex";
import { messageOf, noteChange, useLive } from "../../_cluster/src/live";
import { act } from "../../_cluster/src/tab";
import {
  Button,
  Check,
  Code,
  Field,
  Figures,
  Form,
  Pending,
  Section,
  Title,
} from "../../_cluster/src/widgets";
import { type Metrics, SIDECAR, type Ssh } from "./ssh";

interface Props {
  ssh: Ssh;
  node: string;
}

export function figuresOf(metrics: Metrics): [string, string][] {
  const hours = Math.floor(metrics.uptime_seconds / 3600);
  const minutes = Math.floor(metrics.uptime_seconds / 60) % 60;
  return [
    ["Load", `${metrics.load} on ${metrics.cpus} CPUs`],
    ["Memory", `${metrics.memory_percent}%`],
    ["Root disk", `${metrics.root_disk_percent}%`],
    ["Up for", hours >= 48 ? `${Math.floor(hours / 24)} d` : `${hours} h ${minutes} min`],
  ];
}

/** What a call said, or why it failed. */
function useOutput(label: string) {
  const text = useSignal("");
  const run = async (call: () => Promise<string>) => {
    text.value = "Waiting…";
    text.value = await call().catch(messageOf);
  };
  return {
    run,
    shown: <div role="status">{text.value && <Code label={label} text={text.value} />}</div>,
  };
}

function Command({ ssh, node }: Props) {
  const [typed, asRoot] = [useSignal(""), useSignal(false)];
  const output = useOutput("Output");
  const run = async () => {
    const args = { node, command: split(typed.value), as_root: asRoot.value };
    const { status, stdout, stderr } = await ssh.call("node_run", args);
    return `${stdout}${stderr}${status === 0 ? "" : `\n[Status ${status}]`}` || "[No output]";
  };
  return (
    <Section title="Run a program">
      <Form onSubmit={() => output.run(run)}>
        <Field label="Command" state={typed} />
        <Check state={asRoot}>As root</Check>
        <Button>Run</Button>
      </Form>
      <p class="muted small">No shell reads it. For a pipe, write sh -c '…'.</p>
      {output.shown}
    </Section>
  );
}

function Packages({ ssh, node }: Props) {
  const [names, action] = [useSignal(""), useSignal("upgrade")];
  const output = useOutput("Packages");
  const change = () =>
    ssh.call("node_package_change", {
      node,
      action: action.value,
      packages: names.value.trim().split(/\s+/),
    });
  return (
    <Section title="Packages">
      <Form onSubmit={() => output.run(change)}>
        <Field label="Change" state={action} choices={["upgrade", "install", "remove"]} />
        <Field label="Package names" state={names} />
        <Button label="Apply to packages">Apply</Button>
        <Button onClick={() => output.run(() => ssh.call("node_packages", { node }))}>
          List upgrades
        </Button>
      </Form>
      {output.shown}
    </Section>
  );
}

function Service({ ssh, node }: Props) {
  const [service, action] = [useSignal("kubelet"), useSignal("restart")];
  const change = () =>
    act(ssh.ctx, SIDECAR, "node_service", {
      node,
      action: action.value,
      service: service.value.trim(),
    });
  return (
    <Section title="Services">
      <Form onSubmit={() => change().then(noteChange)}>
        <Field label="Action" state={action} choices={["restart", "start", "stop"]} />
        <Field label="Service" state={service} />
        <Button label="Apply to service">Apply</Button>
      </Form>
    </Section>
  );
}

export function Host({ onBack, ...props }: Props & { onBack(): void }) {
  const live = useLive(() => props.ssh.diagnose(props.node), [props.node], 60);
  return (
    <>
      <Title onBack={onBack}>{props.node}</Title>
      <Pending live={live} />
      {live.value && <Figures items={figuresOf(live.value)} />}
      {Object.entries(live.value?.report ?? {}).map(([title, text]) => (
        <Section key={title} title={title}>
          <Code label={title} text={text || "Nothing."} />
        </Section>
      ))}
      <Command {...props} />
      <Service {...props} />
      <Packages {...props} />
    </>
  );
}
