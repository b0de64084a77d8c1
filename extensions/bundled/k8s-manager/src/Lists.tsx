import { signal } from "@preact/signals";
import { useLive } from "../../_cluster/src/live";
import { openSetUp } from "../../_cluster/src/tab";
import {
  Badge,
  Button,
  Check,
  Link,
  Pager,
  Pending,
  Search,
  Table,
  type Tone,
  Views,
  Wrapped,
} from "../../_cluster/src/widgets";
import type { Cluster, Target } from "./api";
import { isNodeReady, list, type Row } from "./tables";

const PAGE = 50;
const COLUMNS = {
  nodes: ["Name", "Status", "Roles", "Age", "Version", "Internal-IP"],
  pods: ["Name", "Namespace", "Status", "Ready", "Restarts", "Age", "Node"],
  deployments: ["Name", "Namespace", "Ready", "Up-to-date", "Age", "Images"],
  events: ["Last Seen", "Type", "Reason", "Object", "Message", "Namespace"],
};
type View = keyof typeof COLUMNS;

const isWhole = ({ Ready = "" }: Row) => new Set(Ready.split("/")).size === 1;
const IS_WELL: Record<View, (row: Row) => boolean> = {
  nodes: isNodeReady,
  pods: (row) => row.Status === "Completed" || (row.Status === "Running" && isWhole(row)),
  deployments: isWhole,
  events: ({ Type }) => Type !== "Warning",
};

/** The object whose own page is open. */
export const opened = signal<Target | null>(null);
const view = signal<View>("nodes");
const search = signal("");
const onlyProblems = signal(false);
const page = signal(0);
for (const filter of [view, search, onlyProblems]) {
  filter.subscribe(() => {
    page.value = 0;
  });
}

export function showUnhealthy(nodes: string[]): void {
  view.value = "nodes";
  search.value = "";
  onlyProblems.value = nodes.length > 1;
  opened.value = nodes.length > 1 ? null : { kind: "nodes", name: nodes[0] };
}

function toneOf(kind: View, row: Row): Tone {
  if (!IS_WELL[kind](row)) return kind === "nodes" ? "bad" : "warn";
  return kind === "events" || row.Status?.includes("SchedulingDisabled") ? "plain" : "good";
}

export function Rows({ kind, rows }: { kind: View; rows: Row[] }) {
  const judged = { nodes: "Status", pods: "Status", deployments: "Ready", events: "Type" }[kind];
  const cell = (row: Row, column: string) => {
    const text = row[column]?.replace(/^<(none|unknown)>$/, "–") ?? "";
    const open = () => {
      opened.value = { kind, namespace: row.Namespace, name: row.Name };
    };
    if (column === "Name") return <Link onClick={open}>{text}</Link>;
    if (column === "Message") return <Wrapped>{text}</Wrapped>;
    if (column !== judged) return text;
    return (
      <Badge tone={toneOf(kind, row)}>{text.replace(",SchedulingDisabled", ", cordoned")}</Badge>
    );
  };
  return (
    <Table
      label={`List of ${kind}`}
      columns={COLUMNS[kind]}
      rows={rows.map((row) => [
        `${row.Namespace}/${row.Name}`,
        COLUMNS[kind].map((column) => cell(row, column)),
      ])}
    />
  );
}

export function Lists({ cluster }: { cluster: Cluster }) {
  const kind = view.value;
  const listing = { kind, search: search.value, offset: page.value * PAGE, size: PAGE };
  const keeps = onlyProblems.value ? (row: Row) => !IS_WELL[kind](row) : undefined;
  const live = useLive((signal) => list(cluster, { ...listing, keeps }, signal), [listing, !keeps]);
  return (
    <>
      <div class="row" style="justify-content:space-between">
        <Views
          names={Object.keys(COLUMNS) as View[]}
          chosen={kind}
          onChoose={(name) => {
            view.value = name;
          }}
        />
        <Button onClick={openSetUp}>Set-up</Button>
      </div>
      <div class="row" style="gap:0.25rem 1rem">
        <Search
          label={`Search ${kind}`}
          value={search.value}
          onSearch={(text) => {
            search.value = text;
          }}
        />
        <Check state={onlyProblems}>Only problems</Check>
      </div>
      <Pending live={live} />
      {live.value && <Rows kind={kind} rows={live.value.rows} />}
      <Pager page={page} hasMore={live.value?.hasMore ?? true} />
    </>
  );
}
