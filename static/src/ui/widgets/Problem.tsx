import { CircleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { t } from "../../core/i18n";
import { Icon } from "./Icon";

/** An error shown where it happened, with whatever can be done about it. */
export function Problem({
  text,
  children,
}: {
  text?: string | null;
  children?: ComponentChildren;
}) {
  if (!text) return null;
  return (
    <div class="notice problem" role="alert">
      <Icon icon={CircleAlert} />
      <p>{text}</p>
      {children}
    </div>
  );
}

export function RetryButton({ onClick }: { onClick(): void }) {
  return (
    <button
      type="button"
      class="button small"
      onClick={({ detail: clicks }) => clicks < 2 && onClick()}
    >
      {t("Retry")}
    </button>
  );
}
