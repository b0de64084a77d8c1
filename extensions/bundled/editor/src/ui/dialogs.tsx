import { useSignal } from "@preact/signals";
import { bind, Check, Dialog, Field, FormDialog } from "../../../_desk/src/widgets";
import type { Change } from "../git/provider";
import { cleanPath, folderOf } from "../paths";
import type { Session } from "../session";
import { kindOf, type Workspace } from "../workspace";
import { Projects } from "./Projects";

export interface Props {
  session: Session;
  workspace: Workspace;
}

export function ProjectDialog({ session }: { session: Session }) {
  return (
    <Dialog label="Open a project">
      <div class="dialog-body">
        <Projects session={session} />
      </div>
    </Dialog>
  );
}

export function NewFile({ session, workspace }: Props) {
  const folder = folderOf(session.shown.peek()?.path ?? "");
  const typed = useSignal(folder && `${folder}/`);
  const create = () => {
    const path = cleanPath(typed.value);
    if (workspace.file(path) || workspace.file(path, "working"))
      throw new Error(`${path} is already there.`);
    workspace.write("working", path, new Uint8Array());
    session.show(path);
  };
  return (
    <FormDialog label="New file" verb="Create" action={create}>
      <Field label="Path" text={typed} placeholder="src/main.py" autofocus />
    </FormDialog>
  );
}

export function Rename({ session, workspace, path }: Props & { path: string }) {
  const typed = useSignal(path);
  const rename = () => {
    const to = cleanPath(typed.value);
    if (to === path) return;
    workspace.move("working", path, to);
    session.close(path);
    session.show(to);
  };
  return (
    <FormDialog label={`Rename ${path}`} verb="Rename" action={rename}>
      <Field label="New path" text={typed} autofocus />
    </FormDialog>
  );
}

export function Delete({ session, workspace, path }: Props & { path: string }) {
  const remove = () => {
    workspace.move("working", path);
    session.close(path);
  };
  return (
    <FormDialog label={`Delete ${path}?`} verb="Delete" isDanger action={remove}>
      <p>Whatever of it is not committed will be lost.</p>
    </FormDialog>
  );
}

export function Discard({ workspace, change }: { workspace: Workspace; change: Change }) {
  return (
    <FormDialog
      label="Discard your changes?"
      verb="Discard"
      isDanger
      action={() => workspace.discard("working", [change])}
    >
      <p>{change.path} goes back to how it is in the last commit.</p>
    </FormDialog>
  );
}

export function Commit({ session, workspace }: Props) {
  workspace.revision.value;
  const [message, newBranch, pullRequest] = [useSignal(""), useSignal(""), useSignal(true)];
  const leftOut = useSignal<string[]>([]);
  const changes = workspace.changes("working");
  const toggle = (path: string) => () => {
    const others = leftOut.value.filter((each) => each !== path);
    leftOut.value = others.length < leftOut.value.length ? others : [...others, path];
  };
  const togglePullRequest = () => {
    pullRequest.value = !pullRequest.value;
  };
  const branch = newBranch.value.trim() || undefined;
  const commit = () =>
    session.commit(
      workspace,
      changes.filter(({ path }) => !leftOut.value.includes(path)),
      {
        message: message.value,
        newBranch: branch,
        pullRequest: !!branch && pullRequest.value,
      },
    );
  return (
    <FormDialog
      label="Commit"
      verb={`Commit to ${branch ?? workspace.project.branch}`}
      action={commit}
    >
      <div class="field">
        <label for="ed-message">Commit message</label>
        <textarea id="ed-message" rows={3} autofocus {...bind(message)} />
      </div>
      <fieldset class="ed-files" aria-label="Files to commit">
        {changes.map((change) => (
          <Check
            key={change.path}
            checked={!leftOut.value.includes(change.path)}
            onChange={toggle(change.path)}
          >
            <span class="truncate">{change.path}</span>
            <span class="hint">{kindOf(change)}</span>
          </Check>
        ))}
      </fieldset>
      {workspace.edits.proposed.size > 0 && (
        <p class="hint">Proposals that you have not accepted are left out.</p>
      )}
      {workspace.repository.pullRequest && workspace.commit && (
        <Field label="New branch" text={newBranch} placeholder="None" />
      )}
      {branch && (
        <Check checked={pullRequest.value} onChange={togglePullRequest}>
          Open a pull request into {workspace.project.branch}
        </Check>
      )}
    </FormDialog>
  );
}
