import { useComputed, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { type Drawn, renderersOf } from "../../extensions/contributions";
import { Slot } from "./Slot";

interface Props {
  /** Which renderers to ask. It must not change while this is mounted. */
  subject: string;
  /** What to draw, as JSON text, so that equal things compare equal. */
  what: string;
  class: string;
  /** Shown until a renderer has drawn it, and if none does. */
  children?: ComponentChildren;
}

export function Rendered({ subject, what, class: kind, children }: Props) {
  const renderer = useComputed(() => renderersOf(subject)[0]).value;
  const drawn = useSignal<Drawn | null>(null);
  const show = (next: Drawn | null) => {
    drawn.peek()?.release();
    drawn.value = next;
  };
  useEffect(() => {
    let isCurrent = true;
    if (renderer)
      renderer.draw(JSON.parse(what)).then((next) => (isCurrent ? show(next) : next?.release()));
    else show(null);
    return () => {
      isCurrent = false;
    };
  }, [renderer, what]);
  useEffect(() => () => drawn.peek()?.release(), []);
  return drawn.value ? <Slot placement={drawn.value} class={kind} /> : children;
}
