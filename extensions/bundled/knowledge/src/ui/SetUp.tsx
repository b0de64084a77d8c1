import { useMemo } from "preact/hooks";
import { Busy, Button, Dialog, Holder, openDialog } from "../../../_desk/src/widgets";
import { type Session, SIDECAR } from "../session";

export function EnableSidecar({ session }: { session: Session }) {
  return (
    <>
      <h1>Set up Knowledge</h1>
      <p>Knowledge searches your documents with the Knowledge index extension, which is off.</p>
      {session.ctx.user.role !== "admin" && (
        <p>If Settings → Extensions lists it, switch it on. Otherwise, ask an admin to:</p>
      )}
      <ol class="desk-steps">
        <li>
          <InstallExtra /> Without it, search is by keywords alone.
        </li>
        <li>In the admin site, open Extensions, then Knowledge index.</li>
        <li>Enable it. Open tabs follow without a reload.</li>
      </ol>
    </>
  );
}

const InstallExtra = () => (
  <>
    On the server, run <code>pip install huggingface-hub numpy onnxruntime tokenizers</code> in
    Switchboard’s environment.
  </>
);

/** Says so whenever search is by keywords alone. */
export function Meaning({ session }: { session: Session }) {
  const { state = "ready", why } = session.status.value?.meaning ?? {};
  if (state === "ready") return null;
  if (state === "loading")
    return <Busy>Loading the embedding model. Until then, search is by keywords alone.</Busy>;
  return (
    <div class="notice" role="status">
      <p>Search is by keywords alone. {why}</p>
      <Button onClick={() => openSettings(session)}>Set up</Button>
    </div>
  );
}

export const openSettings = (session: Session) => openDialog(<Settings session={session} />);

function Settings({ session }: { session: Session }) {
  const { state, why } = session.status.value?.meaning ?? {};
  const form = useMemo(() => {
    const node = session.ctx.ui.adminSettings(SIDECAR);
    node.addEventListener("message", () => session.follow());
    return node;
  }, []);
  return (
    <Dialog label="Search by meaning">
      <div class="dialog-body stack">
        <p>
          An embedding model finds passages that are worded unlike the question. After a change of
          model, everyone’s documents are indexed again.
        </p>
        <p role="status">{why ?? session.status.value?.problem ?? "Search by meaning is on."}</p>
        {state === "no_extra" && (
          <p>
            <InstallExtra />
          </p>
        )}
        <Holder node={form} />
        <div class="buttons">
          <Button onClick={() => session.follow()}>Check again</Button>
        </div>
      </div>
    </Dialog>
  );
}
