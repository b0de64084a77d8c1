import { useLayoutEffect, useRef } from "preact/hooks";
import type { Placement } from "../../extensions/contributions";

/** Holds an extension's nodes. Its style clips them, so nothing can be drawn over the rest of the page. */
export function Slot({ placement, class: kind }: { placement: Placement; class: string }) {
  const slot = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    slot.current?.replaceChildren(placement.holder);
  }, [placement.holder]);
  return <span ref={slot} class={`extension ${kind}`} data-extension={placement.extension} />;
}
