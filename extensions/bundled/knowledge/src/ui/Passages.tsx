/** Citations and search results, and the document in which each opens. */

import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Busy, Button, Dialog, openDialog, Problem, useAction } from "../../../_desk/src/widgets";
import type { Library } from "../library";
import { indexOfCodePoint, type Place, placesIn } from "../places";
import type { Found } from "../session";

/** A browser takes seconds to lay out a whole book. */
const SHOWN_AT_A_TIME = 20_000;

interface Props {
  library: Library;
  place: Place;
  name: string | undefined;
}

export const openPlace = (props: Props) => openDialog(<Reader {...props} />);

export function Citation(props: Props) {
  if (!props.name) return <span class="kn-citation missing">No such document</span>;
  return (
    <button
      type="button"
      class="kn-citation"
      aria-label={`Source: ${props.name}`}
      aria-haspopup="dialog"
      onClick={() => openPlace(props)}
    >
      <span class="truncate">{props.name}</span>
    </button>
  );
}

export function Passages({ library, passages }: { library: Library } & Pick<Found, "passages">) {
  return (
    <ol class="kn-passages" aria-label="Passages">
      {passages.flatMap(({ cite, document: name, collection, text }) =>
        placesIn(cite).map((place) => (
          <li key={cite}>
            <button type="button" onClick={() => openPlace({ library, place, name })}>
              <strong>{name}</strong> <span class="hint">{collection}</span>
              <span class="kn-excerpt" dir="auto">
                {text}
              </span>
            </button>
          </li>
        )),
      )}
    </ol>
  );
}

function Reader({ library, place, name = "" }: Props) {
  const text = useSignal<string | null>(null);
  const load = useAction(async () => {
    const found = await library.read(place.document);
    if (!found) throw new Error("This document has been deleted.");
    text.value = found.text;
  });
  useEffect(() => void load.run(), []);
  return (
    <Dialog label={name}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section class="dialog-body" aria-label="Text" tabIndex={0}>
        {load.busy && <Busy>Opening…</Busy>}
        <Problem text={load.error} />
        {text.value !== null && <Excerpt text={text.value} place={place} />}
      </section>
    </Dialog>
  );
}

function Excerpt({ text, place }: { text: string; place: Place }) {
  const [start = 0, stop = 0] = useMemo(
    () => [place.start, place.stop].map((count) => indexOfCodePoint(text, count)),
    [text, place],
  );
  const from = useSignal(Math.max(0, start - SHOWN_AT_A_TIME));
  const to = useSignal(start + SHOWN_AT_A_TIME);
  const mark = useRef<HTMLElement>(null);
  useLayoutEffect(() => mark.current?.scrollIntoView({ block: "center" }), []);
  const end = Math.min(Math.max(start, stop), to.value);
  const showEarlier = () => {
    from.value = Math.max(0, from.value - SHOWN_AT_A_TIME);
  };
  const showMore = () => {
    to.value += SHOWN_AT_A_TIME;
  };
  return (
    <>
      {place.stop > 0 && start >= stop && <Problem text="The document has no such passage." />}
      {from.value > 0 && <Button onClick={showEarlier}>Show earlier text</Button>}
      <p class="kn-text" dir="auto">
        {text.slice(from.value, start)}
        {start < end && <mark ref={mark}>{text.slice(start, end)}</mark>}
        {text.slice(end, to.value)}
      </p>
      {to.value < text.length && <Button onClick={showMore}>Show more</Button>}
    </>
  );
}
