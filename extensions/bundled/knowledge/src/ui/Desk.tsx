/** The mode: collections in the sidebar, and the open one beside them. */

import { useSignal } from "@preact/signals";
import { FolderPlus, Pencil, Settings2, Trash2 } from "lucide";
import { leaveSidebar } from "../../../_desk/src/mode";
import {
  Busy,
  Button,
  bind,
  Field,
  FormDialog,
  Holder,
  IconButton,
  openDialog,
  Problem,
  useAction,
} from "../../../_desk/src/widgets";
import type { Collection } from "../library";
import type { Found, Session } from "../session";
import { Documents } from "./Documents";
import { Passages } from "./Passages";
import { EnableSidecar, Meaning, openSettings } from "./SetUp";

interface Props {
  session: Session;
  collection: Collection;
}

function Naming({ session, collection }: { session: Session; collection?: Collection }) {
  const name = useSignal(collection?.name ?? "");
  const save = async () => {
    session.chosen.value = await session.library.name(name.value, collection?.id);
  };
  const [label, verb] = collection ? ["Rename collection", "Rename"] : ["New collection", "Create"];
  return (
    <FormDialog label={label} verb={verb} action={save}>
      <Field label="Name" text={name} autofocus />
    </FormDialog>
  );
}

function Deleting({ session, collection }: Props) {
  const remove = () =>
    session.library.deleteCollection(collection.id).then(() => void session.follow());
  return (
    <FormDialog label="Delete collection" verb="Delete" isDanger action={remove}>
      <p>“{collection.name}” and all its documents will be deleted for good.</p>
    </FormDialog>
  );
}

export function Sidebar({ session }: { session: Session }) {
  const choose = (id: string) => () => {
    session.chosen.value = id;
    leaveSidebar();
  };
  return (
    <>
      <div class="desk-heading">
        <h2>Collections</h2>
        {session.ctx.user.role === "admin" && session.hasSidecar.value && (
          <IconButton
            icon={Settings2}
            label="Search by meaning"
            onClick={() => openSettings(session)}
          />
        )}
        <IconButton
          icon={FolderPlus}
          label="New collection"
          onClick={() => openDialog(<Naming session={session} />)}
        />
      </div>
      <nav aria-label="Collections">
        {session.library.collections.value?.map(({ id, name }) => (
          <button
            key={id}
            type="button"
            class="desk-row"
            aria-current={id === session.collection.value?.id}
            onClick={choose(id)}
          >
            <span class="truncate">{name}</span>
          </button>
        ))}
      </nav>
    </>
  );
}

export function Desk({ session }: { session: Session }) {
  const collection = session.collection.value;
  const hasLoaded = session.library.collections.value !== null;
  const problem = session.error.value ?? session.status.value?.problem;
  return (
    <div class="kn-page">
      {problem && (
        <div class="notice problem" role="alert">
          <p>{problem}</p>
          <Button onClick={() => session.refresh()}>Try again</Button>
        </div>
      )}
      {!hasLoaded && !problem && <Busy>Loading…</Busy>}
      {hasLoaded && !session.hasSidecar.value && <EnableSidecar session={session} />}
      {session.hasSidecar.value && <Meaning session={session} />}
      {collection && <Open key={collection.id} session={session} collection={collection} />}
      {hasLoaded && !collection && session.hasSidecar.value && <Welcome session={session} />}
    </div>
  );
}

const Welcome = ({ session }: { session: Session }) => (
  <>
    <h1>Knowledge</h1>
    <p>
      Put your documents in a collection, then ask about them in any chat. The model searches them,
      and its citations open at the passage. No other user can see them.
    </p>
    <div>
      <Button kind="primary" onClick={() => openDialog(<Naming session={session} />)}>
        Create a collection
      </Button>
    </div>
  </>
);

function Open(props: Props) {
  const { session, collection } = props;
  const documents = session.library.documents.value.filter(
    (each) => each.collection === collection.id,
  );
  return (
    <>
      <div class="kn-title">
        <h1 class="truncate">{collection.name}</h1>
        <IconButton
          icon={Pencil}
          label="Rename collection"
          onClick={() => openDialog(<Naming {...props} />)}
        />
        <IconButton
          icon={Trash2}
          label="Delete collection"
          onClick={() => openDialog(<Deleting {...props} />)}
        />
        <Holder node={session.chooserFor(collection.id)} />
      </div>
      {documents.length > 0 && session.hasSidecar.value && <Search {...props} />}
      <Documents session={session} collection={collection.id} documents={documents} />
    </>
  );
}

function Search({ session, collection }: Props) {
  const query = useSignal("");
  const found = useSignal<Found | null>(null);
  const search = useAction(async () => {
    found.value = query.value.trim() ? await session.search(query.value, collection.name) : null;
  });
  const { passages, note } = found.value ?? {};
  return (
    <>
      <form class="kn-search" onSubmit={search.run}>
        <input
          type="search"
          aria-label="Search this collection"
          placeholder="Search this collection"
          maxLength={1000}
          {...bind(query)}
        />
        <button type="submit" class="button" aria-disabled={search.busy}>
          Search
        </button>
      </form>
      <Problem text={search.error} />
      {passages && query.value && (
        <>
          <p class="hint" role="status">
            {passages.length === 0 ? "Nothing was found." : "The closest passages."} {note}
          </p>
          <Passages library={session.library} passages={passages} />
        </>
      )}
    </>
  );
}
