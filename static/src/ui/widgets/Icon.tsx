import type { IconNode } from "lucide";
import { h } from "preact";

export function Icon({ icon, class: extra = "" }: { icon: IconNode; class?: string }) {
  return (
    <svg class={`icon ${extra}`} viewBox="0 0 24 24" aria-hidden="true">
      {icon.map(([tag, attributes]) => h(tag, { ...attributes }))}
    </svg>
  );
}

interface IconButtonProps {
  icon: IconNode;
  label: string;
  onClick(event: MouseEvent): void;
  class?: string;
  disabled?: boolean;
  "aria-expanded"?: boolean;
  "aria-pressed"?: boolean;
}

export function IconButton({ icon, label, class: extra = "", ...rest }: IconButtonProps) {
  return (
    <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
      <Icon icon={icon} />
    </button>
  );
}

export function Spinner({ label }: { label: string }) {
  return <span class="spinner" role="img" aria-label={label} />;
}
