import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PX = 32;

/** The first message in view, and where it stands. */
function anchorIn(scroller: HTMLElement): [Element, number] | null {
  const { top } = scroller.getBoundingClientRect();
  for (const message of scroller.querySelectorAll("article")) {
    const box = message.getBoundingClientRect();
    if (box.bottom > top) return [message, box.top];
  }
  return null;
}

/** Keeps a scroller at its end as the content grows, until the person scrolls up. */
export function useFollow(firstItem: string | undefined, holdsEnd: boolean) {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useSignal(true);
  const lastTop = useRef(0);
  const canFollow = useRef(holdsEnd);
  canFollow.current = holdsEnd;

  const scrollTo = (element: HTMLElement, top: number) => {
    element.scrollTop = top;
    lastTop.current = element.scrollTop;
  };
  const follow = () => {
    following.value = true;
    if (scroller.current) scrollTo(scroller.current, scroller.current.scrollHeight);
  };
  /** Stops following, and brings an element into view. */
  const reveal = (element: Element, block: ScrollLogicalPosition) => {
    following.value = false;
    element.scrollIntoView({ block });
    lastTop.current = scroller.current?.scrollTop ?? 0;
  };
  const onScroll = () => {
    if (!scroller.current?.clientHeight) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const fromEnd = scrollHeight - scrollTop - clientHeight;
    // Content that shrinks also moves the top up, but leaves the view at the very end.
    if (scrollTop < lastTop.current && fromEnd > 1) following.value = false;
    else if (scrollTop > lastTop.current && fromEnd < NEAR_END_PX) following.value = holdsEnd;
    lastTop.current = scrollTop;
  };
  // What a person unfolds should stay under their pointer.
  const onClick = ({ target }: MouseEvent) => {
    if ((target as Element).closest("summary, .fold")) following.value = false;
  };

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const observer = new ResizeObserver(() => {
      // Hidden behind a mode, it has no size, and must come back as it was.
      if (!element.clientHeight || !canFollow.current) return;
      if (following.value) follow();
      else following.value = element.scrollHeight - element.scrollTop - element.clientHeight < 1;
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);

  // Not every browser keeps its place when items come or go above, and none does at the very top.
  const shownFirst = useRef(firstItem);
  const isShifting = shownFirst.current !== firstItem && !following.peek();
  const anchor = isShifting && scroller.current ? anchorIn(scroller.current) : null;
  useLayoutEffect(() => {
    shownFirst.current = firstItem;
    if (following.value && holdsEnd) follow();
    else if (scroller.current && anchor?.[0].isConnected) {
      const moved = anchor[0].getBoundingClientRect().top - anchor[1];
      scrollTo(scroller.current, scroller.current.scrollTop + moved);
    }
  }, [firstItem]);

  return { following, follow, reveal, scrollerProps: { ref: scroller, onScroll, onClick } };
}
