import { useSignal } from "@preact/signals";
import type { Node } from "@tiptap/pm/model";
import { diffArrays } from "diff";
import { useEffect, useMemo } from "preact/hooks";
import {
  Busy,
  Button,
  Check,
  closeDialog,
  Dialog,
  Holder,
  Problem,
  useAction,
} from "../../../_desk/src/widgets";
import type { Listed } from "../saving/library";
import type { Session } from "../session";
import type { Sheet } from "../sheet";
import { toElement } from "../text/html";
import { toMarkdown } from "../text/writing";
import { Difference } from "./Suggestion";

interface Props {
  session: Session;
  sheet: Sheet;
}

const when = (at: number) =>
  new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function Versions({ session, sheet }: Props) {
  const versions = useSignal<Listed[] | null>(null);
  const chosen = useSignal<Listed | null>(null);
  const load = async () => {
    versions.value = await session.library.versions(sheet.id);
  };
  const loading = useAction(load);
  const keeping = useAction(() => sheet.saver.keepVersion("Kept by you").then(load));
  useEffect(() => void loading.run(), []);
  const choose = (version: Listed | null) => () => {
    chosen.value = version;
  };
  return (
    <Dialog label="Versions">
      {chosen.value ? (
        <Version session={session} sheet={sheet} version={chosen.value} onBack={choose(null)} />
      ) : (
        <div class="dialog-body stack">
          <p class="hint">
            One is kept every ten minutes as you write, and before a large cut or a restore.
          </p>
          <Problem text={loading.error ?? keeping.error} />
          <ul class="ar-list ar-scroll">
            {versions.value?.map((version) => (
              <li key={version.id}>
                <button type="button" class="desk-row" onClick={choose(version)}>
                  <span class="truncate">
                    {[when(version.at), version.label].filter(Boolean).join(" · ")}
                  </span>
                  <span class="hint">{version.words.toLocaleString()} words</span>
                </button>
              </li>
            ))}
          </ul>
          <div class="buttons">
            <Button onClick={keeping.run}>Keep a version now</Button>
          </div>
        </div>
      )}
    </Dialog>
  );
}

function Changes({ from, to }: { from: Node; to: Node }) {
  const runs = useMemo(() => {
    const [old, wanted] = [from, to].map((doc) => toMarkdown(doc.children).split("\n\n"));
    const found = [{ before: "", after: "" }];
    for (const { value, added, removed } of diffArrays(old ?? [], wanted ?? [])) {
      if (!added && !removed) found.push({ before: "", after: "" });
      else Object.assign(found.at(-1) ?? {}, { [added ? "after" : "before"]: value.join("\n\n") });
    }
    return found.filter(({ before, after }) => before || after);
  }, [from, to]);
  if (runs.length === 0) return <p class="hint">Its text is the same as the article’s.</p>;
  return (
    <div class="stack">
      {runs.map((run, index) => (
        <Difference key={index} {...run} />
      ))}
    </div>
  );
}

function Version({ session, sheet, version, onBack }: Props & { version: Listed; onBack(): void }) {
  const doc = useSignal<Node | null>(null);
  const isComparing = useSignal(false);
  const loading = useAction(async () => {
    doc.value = await session.library.readVersion(sheet.id, version.id);
  });
  const restoring = useAction(() => doc.value && sheet.restore(doc.value).then(closeDialog));
  useEffect(() => void loading.run(), []);
  const preview = useMemo(() => doc.value && toElement(doc.value), [doc.value]);
  const compare = () => {
    isComparing.value = !isComparing.value;
  };
  return (
    <div class="dialog-body stack">
      <Check checked={isComparing.value} onChange={compare}>
        Show what restoring would change
      </Check>
      {loading.busy && <Busy>Opening…</Busy>}
      {doc.value && preview && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <section class="ar-scroll ar-preview" aria-label={when(version.at)} tabIndex={0}>
          {isComparing.value ? (
            <Changes from={sheet.doc} to={doc.value} />
          ) : (
            <Holder node={preview} class="markdown" />
          )}
        </section>
      )}
      <Problem text={loading.error ?? restoring.error} />
      <div class="buttons">
        <Button onClick={onBack}>Back</Button>
        <Button kind="primary" onClick={restoring.run}>
          Restore
        </Button>
      </div>
    </div>
  );
}
