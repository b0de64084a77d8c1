/** A prompt can appear or be pushed under the pointer, and must not take a click meant for something else. */

import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";

const ARMING_MS = 400;
// The transcript scrolls by itself within a frame or two of changing its size.
const FOLLOWING_MS = 100;

function measure(buttons: HTMLElement) {
  const { x, y } = buttons.getBoundingClientRect();
  const { scrollTop, scrollHeight, clientHeight } =
    buttons.closest(".transcript, dialog") ?? buttons;
  return { x, y, scrollTop, size: `${scrollHeight} ${clientHeight}` };
}

/** The buttons work once they have stood still for a moment. The person's own scrolling does not count. */
export function useArming() {
  const buttons = useRef<HTMLDivElement>(null);
  const armed = useSignal(false);
  const last = useRef<ReturnType<typeof measure> | null>(null);
  const times = useRef({ moved: 0, resized: 0 }).current;

  const check = () => {
    if (!buttons.current) return false;
    const [now, before, after] = [performance.now(), last.current, measure(buttons.current)];
    last.current = after;
    if (before?.size !== after.size) times.resized = now;
    const isPersons = before && now - times.resized > FOLLOWING_MS;
    const scrolled = isPersons ? after.scrollTop - before.scrollTop : 0;
    const moved = !before || Math.hypot(after.x - before.x, after.y - before.y + scrolled) > 0.1;
    if (moved) times.moved = now;
    armed.value = now - times.moved >= ARMING_MS;
    return armed.value;
  };
  useEffect(() => {
    let frame = requestAnimationFrame(function watch() {
      check();
      frame = requestAnimationFrame(watch);
    });
    return () => cancelAnimationFrame(frame);
  }, []);
  return { buttons, armed, check };
}
