import { useSignal } from "@preact/signals";
import { Download, GitCompare, PencilLine, Trash2, Undo2 } from "lucide";
import { useEffect, useLayoutEffect, useMemo } from "preact/hooks";
import { download } from "../../../_desk/src/files";
import { Busy, Button, Holder, IconButton, openDialog } from "../../../_desk/src/widgets";
import { messageOf } from "../../../_desk/src/work";
import { toBase64 } from "../bytes";
import { obstacleTo } from "../git/contents";
import { type Change, EXECUTABLE, type File, SUBMODULE } from "../git/provider";
import { LARGEST_EDIT, type Layer } from "../layers";
import { nameOf } from "../paths";
import { kindOf, pathsOf, type Workspace } from "../workspace";
import { Code, type Subject } from "./code";
import { Delete, Discard, type Props, Rename } from "./dialogs";

const LARGEST_SHOWN = 10_000_000;

interface Shown {
  path: string;
  line?: number;
  asDiff?: boolean;
}

/** What to show for a path: a proposal if there is one, else the file or its diff. */
function viewOf(workspace: Workspace, { path, asDiff }: Shown) {
  const changeIn = (layer: Layer) =>
    workspace.changes(layer).find((each) => pathsOf(each).includes(path));
  const [proposal, change] = [changeIn("proposed"), changeIn("working")];
  const compared = proposal ?? (asDiff || !workspace.file(path) ? change : undefined);
  const layer: Layer = proposal ? "proposed" : "working";
  const file = compared ? compared.after : workspace.file(path, layer);
  return { path: compared?.path ?? path, layer, file, proposal, change, compared };
}

type View = ReturnType<typeof viewOf>;

/** In place of text, a few words and perhaps a picture. */
interface Other {
  words: string;
  image?: string;
}

async function load(
  { contents }: Workspace,
  { path, layer, file, compared }: View,
): Promise<Subject | Other> {
  const either = file ?? compared?.before;
  if (!either) return { words: "This file is no longer in the project." };
  if (either.size > LARGEST_SHOWN) return { words: "This file is too large to show." };
  const [text, original] = await Promise.all([
    contents.text(file),
    compared && contents.text(compared.before),
  ]);
  const obstacle = obstacleTo(either, file ? text : (original ?? null));
  if (obstacle || !text) {
    const type = path.toLowerCase().match(/\.(png|jpe?g|gif|webp)$/)?.[1];
    if (!type || obstacle?.includes("LFS")) return { words: `This is ${obstacle}.` };
    return {
      words: `${either.size.toLocaleString()} bytes`,
      image: `data:image/${type};base64,${toBase64(await contents.bytes(either))}`,
    };
  }
  const isEditable = !!file && file.size <= LARGEST_EDIT;
  const hasControls = isEditable && !!compared && kindOf(compared) === "modified";
  return {
    path,
    layer,
    sha: file?.sha,
    text,
    original: original ?? undefined,
    isEditable,
    hasControls,
  };
}

export function FileView({ session, workspace, shown }: Props & { shown: Shown }) {
  workspace.revision.value;
  const view = viewOf(workspace, shown);
  const code = useMemo(() => new Code(session, workspace), []);
  useEffect(() => () => code.view.destroy(), []);
  const loaded = useSignal<{ shown: Shown; content: Subject | Other } | null>(null);
  useLayoutEffect(() => {
    const revision = workspace.revision.peek();
    const arrive = (content: Subject | Other) => {
      // Otherwise this runs again.
      if (revision !== workspace.revision.peek() || shown !== session.shown.peek()) return;
      if ("text" in content) code.show(content);
      const isNew = loaded.peek()?.shown !== shown;
      loaded.value = { shown, content };
      if (isNew && shown.line && "text" in content)
        requestAnimationFrame(() => code.goTo(shown.line ?? 1));
    };
    load(workspace, view).then(arrive, (error) => arrive({ words: messageOf(error) }));
  }, [shown, workspace.revision.value]);
  const content = loaded.value?.shown === shown ? loaded.value.content : undefined;
  return (
    <>
      <Bar
        session={session}
        workspace={workspace}
        view={view}
        subject={content && "text" in content ? content : undefined}
      />
      {view.proposal && <Proposal session={session} workspace={workspace} change={view.proposal} />}
      {view.change && workspace.hasConflict(view.change) && (
        <Conflict session={session} workspace={workspace} change={view.change} />
      )}
      <div class="ed-text" hidden={!content || !("text" in content)}>
        <Holder node={code.view.dom} />
      </div>
      {!content && (
        <div class="ed-empty">
          <Busy>Loading…</Busy>
        </div>
      )}
      {content && "words" in content && (
        <div class="ed-empty">
          {content.image && <img src={content.image} alt={nameOf(view.path)} />}
          <p class="lead">{content.words}</p>
        </div>
      )}
    </>
  );
}

function factsOf(file: File | null, subject?: Subject): string {
  const facts = [
    subject?.text.isCrlf && "CRLF",
    file?.mode === EXECUTABLE && "executable",
    file && subject && !subject.isEditable && "too large to edit",
  ];
  return facts.filter(Boolean).join(", ");
}

function Bar({ session, workspace, view, subject }: Props & { view: View; subject?: Subject }) {
  const { path, file, proposal, change, compared } = view;
  const props = { session, workspace, path };
  const save = () =>
    session.attempt(
      async () => file && download(nameOf(path), await workspace.contents.bytes(file)),
    );
  return (
    <div class="ed-bar">
      <span class="truncate hint">{compared?.from ? `${compared.from} → ${path}` : path}</span>
      <span class="ed-facts hint">{factsOf(file, subject)}</span>
      {!proposal && change && (
        <>
          {file && (
            <IconButton
              icon={GitCompare}
              label={compared ? "Hide the changes" : "Show the changes"}
              onClick={() => session.show(path, { asDiff: !compared })}
            />
          )}
          <IconButton
            icon={Undo2}
            label="Discard the changes"
            onClick={() => openDialog(<Discard workspace={workspace} change={change} />)}
          />
        </>
      )}
      {!proposal && file && file.mode !== SUBMODULE && (
        <>
          <IconButton icon={Download} label="Download the file" onClick={save} />
          <IconButton
            icon={PencilLine}
            label="Rename the file"
            onClick={() => openDialog(<Rename {...props} />)}
          />
          <IconButton
            icon={Trash2}
            label="Delete the file"
            onClick={() => openDialog(<Delete {...props} />)}
          />
        </>
      )}
    </div>
  );
}

const PROPOSALS = {
  added: "The model proposes this new file.",
  modified: "The model proposes these changes.",
  deleted: "The model proposes to delete this file.",
  renamed: "The model proposes to rename this file.",
};

function Proposal({ session, workspace, change }: Props & { change: Change }) {
  const decide = (isAccepted: boolean) => () => {
    if (isAccepted) workspace.accept([change]);
    else workspace.discard("proposed", [change]);
    for (const path of pathsOf(change)) if (!workspace.file(path)) session.close(path);
    const [next] = workspace.changes("proposed");
    if (next) session.show(next.path);
  };
  return (
    <div class="desk-banner asking">
      <p>{PROPOSALS[kindOf(change)]}</p>
      <Button onClick={decide(false)}>Reject</Button>
      <Button kind="primary" onClick={decide(true)}>
        Accept
      </Button>
    </div>
  );
}

function Conflict({ session, workspace, change }: Props & { change: Change }) {
  return (
    <div class="desk-banner problem">
      <p>
        This file has changed on the branch or another device too. Make it as it should be, or
        discard your changes.
      </p>
      <Button onClick={() => session.attempt(() => workspace.resolve(change))}>
        Mark resolved
      </Button>
    </div>
  );
}
