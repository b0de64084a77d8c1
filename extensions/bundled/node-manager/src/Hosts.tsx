import { signal } from "@preact/signals";
import { useLive } from "../../_cluster/src/live";
import { isSameMachine, unhealthy } from "../../_cluster/src/nodes";
import { openSetUp } from "../../_cluster/src/tab";
import {
  Badge,
  Button,
  Link,
  Pager,
  Pending,
  Search,
  Table,
  Wrapped,
} from "../../_cluster/src/widgets";
import { figuresOf } from "./Host";
import { type Metrics, PAGE, type Ssh } from "./ssh";

// Each reading is an SSH sign-in on every host of the page, and a row in the audit list.
const METRICS_SECONDS = 60;

/** The host whose own page is open. */
export const opened = signal<string | null>(null);
const search = signal("");
const page = signal(0);

function cellsOf(name: string, metrics: Metrics | undefined) {
  const open = () => {
    opened.value = name;
  };
  const isUnhealthy = unhealthy.value.some((node) => isSameMachine(node, name));
  const state = isUnhealthy ? (
    <Badge tone="bad">Not ready</Badge>
  ) : (
    metrics && <Badge tone="good">Reached</Badge>
  );
  const figures =
    metrics && !metrics.error ? figuresOf(metrics).map(([, text]) => text) : ["–", "–", "–", "–"];
  return [
    <Link key="name" onClick={open}>
      {name}
    </Link>,
    metrics?.error ? <Wrapped>{metrics.error}</Wrapped> : state,
    ...figures,
  ];
}

export function Hosts({ ssh }: { ssh: Ssh }) {
  const offset = page.value * PAGE;
  const listed = useLive(() => ssh.list(search.value, offset), [search.value, offset], 3600);
  const { nodes = [], total = 0 } = listed.value ?? {};
  const measured = useLive(() => ssh.metrics(nodes), nodes, METRICS_SECONDS);
  const onSearch = (text: string) => {
    [search.value, page.value] = [text, 0];
  };
  return (
    <>
      <div class="row" style="justify-content:space-between">
        <Search label="Search hosts" value={search.value} onSearch={onSearch} />
        <Button onClick={openSetUp}>Set-up</Button>
      </div>
      <Pending live={{ ...listed, error: listed.error ?? measured.error }} />
      {listed.value && (
        <Table
          label="All hosts"
          columns={["Host", "State", "Load", "Memory", "Root disk", "Up for"]}
          rows={nodes.map((name, index) => [name, cellsOf(name, measured.value?.[index])])}
        />
      )}
      <Pager page={page} hasMore={total > offset + PAGE} />
    </>
  );
}
