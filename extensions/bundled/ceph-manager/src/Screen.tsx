import { signal, useSignal } from "@preact/signals";
import { hasWords, size } from "../../_cluster/src/format";
import { useLive } from "../../_cluster/src/live";
import { isSameMachine, unhealthy } from "../../_cluster/src/nodes";
import { openSetUp } from "../../_cluster/src/tab";
import {
  Badge,
  Button,
  Field,
  Figures,
  Form,
  Pager,
  Pending,
  Search,
  Section,
  Table,
  Tinted,
  Views,
} from "../../_cluster/src/widgets";
import type { Dashboard, Osd, Status } from "./api";
import { unsettled } from "./tools";

const PAGE = 50;
const PROPERTIES = ["size", "min_size", "pg_num", "quota_max_bytes", "quota_max_objects"];

interface Props {
  ceph: Dashboard;
  call(tool: string, args: object): void;
}

export const view = signal<"OSDs" | "Pools">("OSDs");

export const stateOf = (osd: Osd) => `${osd.up ? "up" : "down"}, ${osd.in ? "in" : "out"}`;

export const onUnhealthyNodes = (osds: Osd[]) =>
  osds.filter(({ host }) => unhealthy.value.some((node) => isSameMachine(host, node)));

function Health({ status }: { status: Status }) {
  const { health, osds, warnings } = status;
  const tone = health === "HEALTH_OK" ? "good" : health === "HEALTH_WARN" ? "warn" : "bad";
  return (
    <>
      <Figures
        items={[
          [
            "Health",
            <Badge key="health" tone={tone}>
              {health.replace("HEALTH_", "")}
            </Badge>,
          ],
          ["OSDs", `${osds.up} up, ${osds.in} in, of ${osds.total}`],
          ["Placement groups", unsettled(status).join(", ") || "All clean"],
          ["Used", `${size(status.used_bytes)} of ${size(status.total_bytes)}`],
        ]}
      />
      {warnings.length > 0 && <Tinted tone={tone}>{warnings.join("\n")}</Tinted>}
    </>
  );
}

function OsdTable({ label, osds, call }: { label: string; osds: Osd[]; call: Props["call"] }) {
  const page = useSignal(0);
  const row = (osd: Osd) => {
    const action = osd.in ? "out" : "in";
    return [
      `osd.${osd.id}`,
      osd.host,
      <Badge key="state" tone={!osd.up ? "bad" : osd.in ? "good" : "plain"}>
        {stateOf(osd)}
      </Badge>,
      osd.class,
      osd.pgs,
      `${size(osd.used_bytes)} of ${size(osd.total_bytes)}`,
      <Button
        key="mark"
        label={`Mark ${action} osd.${osd.id}`}
        onClick={() => call(`ceph_osd_${action}`, { host: osd.host, ids: [osd.id] })}
      >
        Mark {action}
      </Button>,
    ];
  };
  const start = page.value * PAGE;
  return (
    <>
      <Table
        label={label}
        columns={["OSD", "Host", "State", "Class", "PGs", "Used", "Action"]}
        rows={osds.slice(start, start + PAGE).map((osd) => [`${osd.id}`, row(osd)])}
      />
      <Pager page={page} hasMore={osds.length > start + PAGE} />
    </>
  );
}

function Osds({ ceph, call }: Props) {
  const live = useLive(() => ceph.osds(), []);
  const search = useSignal("");
  if (!live.value) return <Pending live={live} />;
  const affected = onUnhealthyNodes(live.value);
  const found = live.value.filter((osd) =>
    hasWords(`osd.${osd.id} ${osd.host} ${stateOf(osd)} ${osd.class}`, search.value),
  );
  return (
    <>
      <Pending live={live} />
      {affected.length > 0 && (
        <Section title="On unhealthy nodes">
          <OsdTable label="OSDs on unhealthy nodes" osds={affected} call={call} />
        </Section>
      )}
      <div class="row" style="justify-content:space-between">
        <Search
          label="Search OSDs"
          value=""
          onSearch={(text) => {
            search.value = text;
          }}
        />
      </div>
      <OsdTable key={search.value} label="All OSDs" osds={found} call={call} />
    </>
  );
}

function ChangePool({ names, call }: { names: string[]; call: Props["call"] }) {
  const [pool, property, value] = [useSignal(names[0] ?? ""), useSignal("size"), useSignal("")];
  const set = () =>
    call("ceph_pool_set", {
      pool: pool.value,
      property: property.value,
      value: Number(value.value),
    });
  return (
    <Section title="Change a pool">
      <Form onSubmit={set}>
        <Field label="Pool" state={pool} choices={names} />
        <Field label="Property" state={property} choices={PROPERTIES} />
        <Field label="Value" state={value} isNumber />
        <Button>Set</Button>
      </Form>
    </Section>
  );
}

function Pools({ ceph, call }: Props) {
  const live = useLive(() => ceph.pools(), []);
  const [name, application] = [useSignal(""), useSignal("rbd")];
  if (!live.value) return <Pending live={live} />;
  const names = live.value.map((pool) => pool.name);
  const create = () =>
    call("ceph_pool_create", { pool: name.value.trim(), application: application.value });
  return (
    <>
      <Pending live={live} />
      <Table
        label="All pools"
        columns={["Pool", "For", "Size", "PGs", "Used", "Quota", "Action"]}
        rows={live.value.map((pool) => [
          pool.name,
          [
            pool.name,
            pool.applications.join(", "),
            pool.type === "replicated" ? pool.size : `${pool.size}, ${pool.type}`,
            pool.pg_num,
            size(pool.used_bytes),
            pool.quota_max_bytes ? size(pool.quota_max_bytes) : "–",
            <Button
              key="delete"
              label={`Delete ${pool.name}`}
              onClick={() => call("ceph_pool_delete", { pool: pool.name })}
            >
              Delete
            </Button>,
          ],
        ])}
      />
      {names.length > 0 && <ChangePool key={`${names}`} names={names} call={call} />}
      <Section title="New pool">
        <Form onSubmit={create}>
          <Field label="Name" state={name} />
          <Field label="For" state={application} choices={["rbd", "cephfs", "rgw"]} />
          <Button>Create</Button>
        </Form>
      </Section>
    </>
  );
}

export function Screen(props: Props) {
  const live = useLive(() => props.ceph.status(), [], 5);
  return (
    <>
      <div class="row" style="justify-content:space-between">
        <Views
          names={["OSDs", "Pools"] as const}
          chosen={view.value}
          onChoose={(name) => {
            view.value = name;
          }}
        />
        <Button onClick={openSetUp}>Set-up</Button>
      </div>
      <Pending live={live} />
      {live.value && <Health status={live.value} />}
      {live.value && (view.value === "OSDs" ? <Osds {...props} /> : <Pools {...props} />)}
    </>
  );
}
