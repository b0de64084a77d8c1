import { useSignal } from "@preact/signals";
import { ChevronsUpDown, Download, FilePlus, RefreshCw, Upload } from "lucide";
import {
  Busy,
  Button,
  bind,
  download,
  Icon,
  IconButton,
  literal,
  openDialog,
  Problem,
  useAction,
} from "../../../_desk/src/widgets";
import type { Layer } from "../layers";
import { cleanPath, folderOf, nameOf } from "../paths";
import { search } from "../search";
import type { Session } from "../session";
import { keyOf } from "../workspace";
import { Commit, NewFile, ProjectDialog, type Props } from "./dialogs";
import { goTo, Mark, Tree, usePaths } from "./Tree";

const MOST_NAMES = 50;

export function Sidebar({ session }: { session: Session }) {
  const workspace = session.workspace.value;
  if (!workspace) return <p class="ed-aside hint">A project's files will be here.</p>;
  return <Project key={keyOf(workspace.project)} session={session} workspace={workspace} />;
}

function Project(props: Props) {
  const { session, workspace } = props;
  workspace.revision.value;
  const { repository, branch } = workspace.project;
  return (
    <>
      <button
        type="button"
        class="ed-project"
        title="Open another project"
        onClick={() => openDialog(<ProjectDialog session={session} />)}
      >
        <span class="two-lines">
          <strong class="truncate">{repository}</strong>
          <span class="hint truncate">{branch}</span>
        </span>
        <Icon icon={ChevronsUpDown} />
      </button>
      <Changes {...props} layer="proposed" />
      <Changes {...props} layer="working" />
      <Actions {...props} />
      <Files {...props} />
    </>
  );
}

function Changes({ session, workspace, layer }: Props & { layer: Layer }) {
  workspace.revision.value;
  const changes = workspace.changes(layer);
  if (changes.length === 0) return null;
  const title = layer === "proposed" ? "Proposed" : "Changes";
  return (
    <section aria-label={title}>
      <div class="ed-heading">
        <h2>{title}</h2>
        {layer === "working" ? (
          <Button
            kind="primary"
            onClick={() => openDialog(<Commit session={session} workspace={workspace} />)}
          >
            Commit…
          </Button>
        ) : (
          <>
            <Button kind="quiet" onClick={() => workspace.discard(layer, changes)}>
              Reject all
            </Button>
            <Button onClick={() => workspace.accept(changes)}>Accept all</Button>
          </>
        )}
      </div>
      <ul class="ed-changes">
        {changes.map((change) => (
          <li key={change.path}>
            <button
              type="button"
              class="ed-row"
              title={change.path}
              onClick={(event) => goTo(session, event, change.path, { asDiff: true })}
            >
              <PathLabel path={change.path} />
              {layer === "working" && workspace.hasConflict(change) && (
                <span class="ed-mark conflict">conflict</span>
              )}
              <Mark change={change} isProposed={layer === "proposed"} />
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function PathLabel({ path }: { path: string }) {
  return (
    <span class="truncate">
      {nameOf(path)} <span class="hint">{folderOf(path)}</span>
    </span>
  );
}

function Actions({ session, workspace }: Props) {
  const { contents, project } = workspace;
  const upload = () => {
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    const folder = folderOf(session.shown.peek()?.path ?? "");
    input.onchange = () =>
      session.attempt(async () => {
        for (const file of input.files ?? []) {
          const path = cleanPath(`${folder}/${file.name}`);
          if (workspace.edits.working.get(path)?.file || workspace.edits.proposed.has(path))
            throw new Error(`${path} has uncommitted changes, which this would replace.`);
          workspace.write("working", path, new Uint8Array(await file.arrayBuffer()));
          session.show(path);
        }
      });
    input.click();
  };
  const save = () =>
    session.attempt(async () =>
      download(
        `${nameOf(project.repository)}.tar.gz`,
        await contents.pack(workspace.tree("working"), workspace.commit),
      ),
    );
  const pull = () =>
    session.attempt(async () => {
      const before = workspace.commit;
      session.notice.value = { text: "Pulling…" };
      await workspace.pull();
      const now = workspace.commit;
      session.notice.value = {
        text: now === before ? "Already up to date." : `Pulled ${now?.slice(0, 7)}.`,
      };
    });
  return (
    <div class="ed-heading">
      <h2>Files</h2>
      <IconButton
        icon={FilePlus}
        label="New file"
        onClick={() => openDialog(<NewFile session={session} workspace={workspace} />)}
      />
      <IconButton icon={Upload} label="Add files from this device" onClick={upload} />
      <IconButton icon={Download} label="Download the project" onClick={save} />
      {project.provider !== "scratch" && (
        <IconButton icon={RefreshCw} label="Pull" onClick={pull} />
      )}
    </div>
  );
}

/** Names match as the user types, and Enter searches inside the files. */
function Files({ session, workspace }: Props) {
  workspace.revision.value;
  const paths = usePaths(workspace);
  const typed = useSignal("");
  const found = useSignal<(Awaited<ReturnType<typeof search>> & { text: string }) | null>(null);
  const text = typed.value.trim();
  const searching = useAction(async () => {
    if (text) found.value = { ...(await search(workspace, text)), text };
  });
  const words = text.toLowerCase().split(/\s+/);
  const named = text
    ? paths.filter((path) => words.every((word) => path.toLowerCase().includes(word)))
    : [];
  const result = found.value?.text === text ? found.value : null;
  return (
    <>
      <form onSubmit={searching.run}>
        <input
          type="search"
          class="ed-find"
          aria-label="Find a file or text"
          placeholder="Find a file or text"
          {...literal}
          {...bind(typed)}
        />
      </form>
      <div hidden={!!text}>
        <Tree session={session} workspace={workspace} />
      </div>
      {text && (
        <section aria-label="Found">
          <p class="ed-aside hint" role="status">
            {result
              ? `Lines found: ${result.matches.length}${result.hasMore ? " and more" : ""}`
              : "Press Enter to search inside files."}
          </p>
          {searching.busy && <Busy>Searching…</Busy>}
          <Problem text={searching.error} />
          {result?.matches.map(({ path, line, excerpt }) => (
            <button
              key={`${path}:${line}`}
              type="button"
              class="ed-row ed-match"
              title={`${path}:${line}`}
              onClick={(event) => goTo(session, event, path, { line })}
            >
              <PathLabel path={path} />
              <code class="truncate hint">{excerpt}</code>
            </button>
          ))}
          {named
            .sort((a, b) => a.length - b.length)
            .slice(0, MOST_NAMES)
            .map((path) => (
              <button
                key={path}
                type="button"
                class="ed-row"
                title={path}
                onClick={(event) => goTo(session, event, path)}
              >
                <PathLabel path={path} />
              </button>
            ))}
        </section>
      )}
    </>
  );
}
