import { useSignal } from "@preact/signals";
import { Trash2, X } from "lucide";
import { Button, FormDialog, IconButton, openDialog } from "../../../_desk/src/widgets";
import type { Doc } from "../library";
import type { Arrival, Session } from "../session";
import { openPlace } from "./Passages";

const PAGE = 200;

interface Props {
  session: Session;
  collection: string;
  documents: Doc[];
}

export function Documents({ session, collection, documents }: Props) {
  const shown = useSignal(PAGE);
  const arrivals = session.arrivals.value.filter((each) => each.collection === collection);
  const left = session.status.value?.is_working ? session.status.value.unfinished_count : 0;
  const showMore = () => {
    shown.value += PAGE;
  };
  return (
    <>
      <p class="hint" role="status">
        {documents.length === 0 && "Add PDFs, Word documents, spreadsheets or any text."}
        {documents.length > 0 && `${documents.length} document${documents.length > 1 ? "s" : ""}.`}
        {left > 0 && ` Indexing goes on if you leave: ${left} to go, in all your collections.`}
      </p>
      <ul class="kn-documents" aria-label="Documents">
        {arrivals.slice(0, shown.value).map((arrival) => (
          <Arriving key={arrival.id} session={session} arrival={arrival} />
        ))}
        {documents.slice(0, shown.value).map((doc) => (
          <Row key={doc.id} session={session} doc={doc} />
        ))}
      </ul>
      {documents.length > shown.value && <Button onClick={showMore}>Show more</Button>}
    </>
  );
}

function Arriving({ session, arrival }: { session: Session; arrival: Arrival }) {
  const { id, name, sent, error } = arrival;
  return (
    <li>
      <span class="kn-name">
        <span class="truncate">{name}</span>
        {error && (
          <span class="kn-error" role="alert">
            Not added. {error}
          </span>
        )}
      </span>
      {error ? (
        <IconButton icon={X} label={`Dismiss ${name}`} onClick={() => session.dismiss(id)} />
      ) : (
        <Progress
          label={sent === 0 ? "Waiting" : sent < 1 ? "Uploading" : "Reading"}
          share={sent}
        />
      )}
    </li>
  );
}

const Progress = ({ label, share }: { label: string; share: number }) => (
  <span class="kn-progress hint">
    {label} <progress aria-label={label} value={share} />
  </span>
);

function Row({ session, doc }: { session: Session; doc: Doc }) {
  const { library } = session;
  const { id, name, size, warning } = doc;
  const remove = () => library.remove(id).then(() => void session.follow());
  const confirm = () =>
    openDialog(
      <FormDialog label="Remove document" verb="Remove" isDanger action={remove}>
        <p>“{name}” will be deleted for good, and its citations will no longer open.</p>
      </FormDialog>,
    );
  const open = () => openPlace({ library, name, place: { document: id, start: 0, stop: 0 } });
  return (
    <li>
      <button type="button" class="kn-name" onClick={open}>
        <span class="truncate">{name}</span>
        <span class="hint">
          {Math.ceil(size / 1000).toLocaleString()} kB of text{warning && `. ${warning}`}
        </span>
      </button>
      {session.hasSidecar.value && <Readiness session={session} id={id} />}
      <IconButton icon={Trash2} label={`Remove ${name}`} onClick={confirm} />
    </li>
  );
}

function Readiness({ session, id }: { session: Session; id: string }) {
  const status = session.status.value;
  if (!status || !session.covered.value.has(id)) return <Progress label="Indexing" share={0} />;
  const { unfinished, unfinished_count, is_working } = status;
  // The sidecar lists only so many.
  if (!(id in unfinished) && unfinished_count > Object.keys(unfinished).length) return null;
  const share = unfinished[id];
  if (share === undefined) return <span class="hint">Ready</span>;
  return <Progress label={is_working ? "Indexing" : "Stopped"} share={share} />;
}
