/** Only open folders are drawn, so that the size of the project does not matter. */

import { useSignal } from "@preact/signals";
import { ChevronDown, ChevronRight } from "lucide";
import { useEffect, useMemo } from "preact/hooks";
import { leaveSidebar } from "../../../_desk/src/mode";
import { Icon } from "../../../_desk/src/widgets";
import type { Change } from "../git/provider";
import { LAYERS } from "../layers";
import { folderOf, nameOf } from "../paths";
import type { Session } from "../session";
import { foldersAbove, kindOf, type Workspace } from "../workspace";
import type { Props } from "./dialogs";

const AT_A_TIME = 300;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

type Index = Map<string, { folders: string[]; files: string[] }>;

function indexOf(paths: string[]): Index {
  const index: Index = new Map([["", { folders: [], files: [] }]]);
  function folder(path: string) {
    let found = index.get(path);
    if (!found) {
      found = { folders: [], files: [] };
      index.set(path, found);
      folder(folderOf(path)).folders.push(path);
    }
    return found;
  }
  for (const path of paths) folder(folderOf(path)).files.push(path);
  return index;
}

/** The same array until a file comes or goes. */
export function usePaths(workspace: Workspace): string[] {
  const shape = workspace.edits
    .all()
    .map(({ path, edit }) => `${path} ${!!edit.file}`)
    .join("\n");
  return useMemo(
    () => [...new Set([...workspace.tree("working").keys(), ...workspace.tree().keys()])],
    [workspace.base, shape],
  );
}

export function goTo(session: Session, path: string, how?: { line?: number; asDiff?: boolean }) {
  session.show(path, how);
  session.pane.value = "work";
  leaveSidebar();
}

export function Mark({ change, isProposed }: { change: Change; isProposed?: boolean }) {
  const label = isProposed ? `proposed: ${kindOf(change)}` : kindOf(change);
  return (
    <span
      class={`ed-mark ${isProposed ? "proposed" : ""}`}
      role="img"
      aria-label={label}
      title={label}
    >
      {kindOf(change)[0]?.toUpperCase()}
    </span>
  );
}

export function Tree({ session, workspace }: Props) {
  workspace.revision.value;
  const paths = usePaths(workspace);
  const index = useMemo(() => indexOf(paths), [paths]);
  const sorted = useMemo(() => new Map<string, string[]>(), [index]);
  /** How many entries each open folder shows. */
  const open = useSignal(new Map([["", AT_A_TIME]]));
  const shown = session.shown.value?.path;
  const setOpen = (folder: string, count: number) => {
    open.value = new Map(open.value).set(folder, count);
  };
  useEffect(() => {
    for (const folder of foldersAbove(shown ?? ""))
      if (!open.value.get(folder)) setOpen(folder, AT_A_TIME);
  }, [shown]);
  const marks = new Map(
    LAYERS.flatMap((layer) =>
      workspace
        .changes(layer)
        .map((each) => [each.path, <Mark change={each} isProposed={layer === "proposed"} />]),
    ),
  );

  function list(folder: string, depth: number) {
    const { folders = [], files = [] } = index.get(folder) ?? {};
    const entries = sorted.get(folder) ?? [
      ...folders.sort(byName).map((each) => `${each}/`),
      ...files.sort(byName),
    ];
    sorted.set(folder, entries);
    const count = open.value.get(folder) ?? 0;
    const style = { "--depth": depth };
    return (
      <ul>
        {entries.slice(0, count).map((entry) => {
          const path = entry.replace(/\/$/, "");
          const isOpen = !!open.value.get(path);
          return entry === path ? (
            <li key={entry}>
              <button
                type="button"
                class="desk-row file"
                style={style}
                title={path}
                aria-current={path === shown}
                onClick={() => goTo(session, path)}
              >
                <span class="truncate">{nameOf(path)}</span>
                {marks.get(path)}
              </button>
            </li>
          ) : (
            <li key={entry}>
              <button
                type="button"
                class="desk-row"
                style={style}
                aria-expanded={isOpen}
                onClick={() => setOpen(path, isOpen ? 0 : AT_A_TIME)}
              >
                <Icon icon={isOpen ? ChevronDown : ChevronRight} />
                <span class="truncate">{nameOf(path)}</span>
              </button>
              {isOpen && list(path, depth + 1)}
            </li>
          );
        })}
        {entries.length > count && (
          <li>
            <button
              type="button"
              class="desk-row file hint"
              style={style}
              onClick={() => setOpen(folder, count + AT_A_TIME)}
            >
              {(entries.length - count).toLocaleString()} more…
            </button>
          </li>
        )}
      </ul>
    );
  }

  return (
    <nav aria-label="Files">
      {paths.length > 0 ? list("", 0) : <p class="ed-aside hint">No files yet.</p>}
    </nav>
  );
}
