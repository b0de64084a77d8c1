import { useEffect, useRef } from "preact/hooks";
import { t } from "../../core/i18n";
import { useAction } from "./actions";
import { Problem } from "./Notice";

interface Props {
  label: string;
  cursor: string;
  load(): Promise<void>;
}

/** A button that presses itself when it comes near the view of its `.scroller`. */
export function LoadMore({ label, cursor, load }: Props) {
  const { run, busy, error } = useAction(load);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // It looks again after each load, since the cursor may have moved meanwhile.
    if (!box.current || busy || error) return;
    const observer = new IntersectionObserver(
      (entries) => entries.at(-1)?.isIntersecting && run(),
      { root: box.current.closest(".scroller"), rootMargin: "400px" },
    );
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [cursor, busy]);
  return (
    <div ref={box} class="load-more">
      {error ? (
        <Problem text={error} retry={run} />
      ) : (
        <button type="button" class="button quiet small" onClick={run}>
          {busy ? t("Loading…") : label}
        </button>
      )}
    </div>
  );
}
