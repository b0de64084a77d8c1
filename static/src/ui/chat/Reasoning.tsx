import { useSignal } from "@preact/signals";
import { ChevronRight } from "lucide";
import { useRef } from "preact/hooks";
import { t, tn } from "../../core/i18n";
import type { TextPart } from "../../core/types";
import { Markdown } from "../../markdown/Markdown";
import { Icon } from "../widgets/Icon";

function summaryOf(ms: number | null): string {
  if (ms === null) return t("Reasoning");
  const seconds = Math.round(ms / 1000);
  if (seconds < 1) return t("Thought for a moment");
  if (seconds < 120)
    return tn("Thought for {count} second", "Thought for {count} seconds", seconds);
  return tn("Thought for {count} minute", "Thought for {count} minutes", Math.round(seconds / 60));
}

export function Reasoning({ part, growing }: { part: TextPart; growing: boolean }) {
  const open = useSignal(false);
  const onToggle = (event: Event) => {
    open.value = (event.currentTarget as HTMLDetailsElement).open;
  };
  // The server's figure comes with the end of the answer. Until then, what this tab saw stands in.
  const began = useRef(performance.now());
  const watched = useRef<number | null>(null);
  if (growing) watched.current = performance.now() - began.current;
  return (
    <details class="reasoning" onToggle={onToggle}>
      <summary>
        <span class={growing ? "breathing" : ""}>
          {growing ? t("Thinking…") : summaryOf(part.duration_ms ?? watched.current)}
        </span>
        <Icon icon={ChevronRight} class="chevron" />
      </summary>
      {open.value && <Markdown text={part.text} finished={!growing} />}
    </details>
  );
}
