import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 32;

/** Keeps a scroller at its end as the content grows, until the person scrolls up. */
export function useFollow(firstItem: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useSignal(true);
  const lastTop = useRef(0);

  const scrollTo = (element: HTMLElement, top: number) => {
    element.scrollTop = top;
    lastTop.current = element.scrollTop;
  };
  const follow = () => {
    following.value = true;
    if (scroller.current) scrollTo(scroller.current, scroller.current.scrollHeight);
  };
  const onScroll = () => {
    if (!scroller.current?.clientHeight) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const fromEnd = scrollHeight - scrollTop - clientHeight;
    // Content that shrinks also moves the top up, but leaves the view at the very end.
    if (scrollTop < lastTop.current && fromEnd > 1) following.value = false;
    else if (scrollTop > lastTop.current && fromEnd < NEAR_END_PX) following.value = true;
    lastTop.current = scrollTop;
  };
  // What a person unfolds should stay under their pointer.
  const onClick = ({ target }: MouseEvent) => {
    if ((target as Element).closest("summary")) following.value = false;
  };

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const observer = new ResizeObserver(() => {
      // Hidden behind a mode, it has no size, and must come back as it was.
      if (!element.clientHeight) return;
      if (following.value) follow();
      else following.value = element.scrollHeight - element.scrollTop - element.clientHeight < 1;
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);

  // Browsers keep their place when items are added above, except at the very top.
  const shownFirst = useRef(firstItem);
  const before = shownFirst.current !== firstItem && scroller.current;
  const fromEnd = before ? before.scrollHeight - before.scrollTop : 0;
  useLayoutEffect(() => {
    shownFirst.current = firstItem;
    if (following.value) follow();
    else if (before) scrollTo(before, before.scrollHeight - fromEnd);
  }, [firstItem]);

  return { following, follow, scrollerProps: { ref: scroller, onScroll, onClick } };
}
