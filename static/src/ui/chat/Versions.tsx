import { ChevronLeft, ChevronRight, type IconNode } from "lucide";
import { thread } from "../../chat/thread";
import { t } from "../../core/i18n";
import { Icon } from "../widgets/Icon";

let lastStep: number | null = null;

/** A switch replaces the message, and with it the button that was pressed. */
export function focusSwitcher(switcher: HTMLElement): void {
  switcher.querySelector<HTMLElement>(`[data-step="${lastStep}"]`)?.focus({ preventScroll: true });
  lastStep = null;
}

export function Versions({ id, ids }: { id: string; ids?: string[] }) {
  if (!ids) return null;
  const index = ids.indexOf(id);
  const stepper = (step: number, icon: IconNode, label: string) => {
    const other = ids[index + step];
    const go = () => {
      if (!other) return;
      lastStep = step;
      void thread.peek()?.switchTo(other);
    };
    return (
      <button
        type="button"
        class="icon-button"
        aria-label={label}
        title={label}
        aria-disabled={!other}
        data-step={step}
        onClick={go}
      >
        <Icon icon={icon} />
      </button>
    );
  };
  const label = t("Version {number} of {count}", { number: index + 1, count: ids.length });
  return (
    // biome-ignore lint/a11y/useSemanticElements: these are no form's fields
    <span class="versions" role="group" aria-label={label}>
      {stepper(-1, ChevronLeft, t("Previous version"))}
      <span aria-hidden="true">{`${index + 1}/${ids.length}`}</span>
      {stepper(1, ChevronRight, t("Next version"))}
    </span>
  );
}
