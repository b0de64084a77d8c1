import { CircleAlert, type IconNode, Info } from "lucide";
import type { ComponentChildren } from "preact";
import { t } from "../../core/i18n";
import { once } from "./actions";
import { Icon } from "./Icon";

interface Props {
  /** Without it, nothing is shown. */
  text?: string | null;
  /** What can be done about it. */
  children?: ComponentChildren;
}

export function Notice({ text, icon = Info, children }: Props & { icon?: IconNode }) {
  if (!text) return null;
  return (
    <div class="notice">
      <Icon icon={icon} />
      <p>{text}</p>
      {children}
    </div>
  );
}

/** An error, shown where it happened. */
export function Problem({ text, retry, children }: Props & { retry?(): unknown }) {
  if (!text) return null;
  return (
    <div class="notice problem" role="alert">
      <Icon icon={CircleAlert} />
      <p>{text}</p>
      {retry && <SmallButton label={t("Retry")} onClick={retry} />}
      {children}
    </div>
  );
}

export function SmallButton({ label, onClick }: { label: string; onClick(): unknown }) {
  return (
    <button type="button" class="button small" onClick={once(onClick)}>
      {label}
    </button>
  );
}
