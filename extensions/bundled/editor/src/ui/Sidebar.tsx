import { ChevronsUpDown, Download, FilePlus, RefreshCw, Upload } from "lucide";
import { chooseFiles, download } from "../../../_desk/src/files";
import { Button, Icon, IconButton, openDialog } from "../../../_desk/src/widgets";
import type { Layer } from "../layers";
import { cleanPath, folderOf, nameOf } from "../paths";
import type { Session } from "../session";
import { keyOf } from "../workspace";
import { Commit, NewFile, ProjectDialog, type Props } from "./dialogs";
import { Files, PathLabel } from "./Files";
import { goTo, Mark } from "./Tree";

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
      <div class="desk-heading">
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
              class="desk-row"
              title={change.path}
              onClick={() => goTo(session, change.path, { asDiff: true })}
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

function Actions({ session, workspace }: Props) {
  const { contents, project } = workspace;
  async function add(files: File[]): Promise<void> {
    const folder = folderOf(session.shown.peek()?.path ?? "");
    for (const file of files) {
      const path = cleanPath(`${folder}/${file.name}`);
      if (workspace.edits.working.get(path)?.file || workspace.edits.proposed.has(path))
        throw new Error(`${path} has uncommitted changes, which this would replace.`);
      workspace.write("working", path, new Uint8Array(await file.arrayBuffer()));
      session.show(path);
    }
  }
  const upload = () => chooseFiles((files) => session.attempt(() => add(files)));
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
    <div class="desk-heading">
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
