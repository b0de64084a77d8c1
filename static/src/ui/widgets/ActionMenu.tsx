import { useSignal } from "@preact/signals";
import { Ellipsis, type IconNode } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { toast } from "../../core/toasts";
import { Icon } from "./Icon";

const MARGIN_PX = 8;

export interface Action {
  label: string;
  icon: IconNode;
  /** A rejection is shown as a toast. */
  run(): unknown;
  /** Its shortcut, as it is shown. */
  keys?: string;
  isDangerous?: boolean;
}

export async function perform(action: Action): Promise<void> {
  try {
    await action.run();
  } catch (error) {
    toast(error);
  }
}

/** A "more" button, with a menu whose entries are worked out as it opens. */
export function ActionMenu({ label, actions }: { label: string; actions(): Action[] }) {
  const button = useRef<HTMLButtonElement>(null);
  const isOpen = useSignal(false);
  const close = () => {
    isOpen.value = false;
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        class="icon-button"
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={isOpen.value}
        onClick={() => {
          isOpen.value = !isOpen.value;
        }}
      >
        <Icon icon={Ellipsis} />
      </button>
      {isOpen.value && button.current && (
        <Entries label={label} actions={actions()} opener={button.current} close={close} />
      )}
    </>
  );
}

interface EntriesProps {
  label: string;
  actions: Action[];
  opener: HTMLElement;
  close(): void;
}

function Entries({ label, actions, opener, close }: EntriesProps) {
  const menu = useRef<HTMLDivElement>(null);
  const items = () => [...(menu.current?.querySelectorAll("button") ?? [])];
  const leave = () => {
    opener.focus();
    close();
  };
  useLayoutEffect(() => {
    const element = menu.current;
    if (!element) return;
    element.showPopover();
    place(element, opener.getBoundingClientRect());
    items()[0]?.focus();
    const closeIfOutside = ({ target }: Event) => {
      if (![element, opener].some((each) => each.contains(target as Node))) close();
    };
    addEventListener("pointerdown", closeIfOutside);
    return () => removeEventListener("pointerdown", closeIfOutside);
  }, []);
  const onKeyDown = (event: KeyboardEvent) => {
    const at = items().indexOf(event.target as HTMLButtonElement);
    const to = { ArrowDown: (at + 1) % actions.length, ArrowUp: at - 1, Home: 0, End: -1 }[
      event.key
    ];
    if (event.key === "Tab") return leave();
    if (to !== undefined) items().at(to)?.focus();
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <div
      ref={menu}
      popover="manual"
      class="action-menu"
      role="menu"
      aria-label={label}
      onKeyDown={onKeyDown}
    >
      {actions.map((action) => (
        <button
          key={action.label}
          type="button"
          role="menuitem"
          tabIndex={-1}
          class={action.isDangerous ? "dangerous" : ""}
          onClick={() => {
            leave();
            void perform(action);
          }}
        >
          <Icon icon={action.icon} />
          {action.label}
          {action.keys && <Keys keys={action.keys} />}
        </button>
      ))}
    </div>
  );
}

/** A hint for the eye. Settings list the shortcuts for a screen reader. */
export function Keys({ keys }: { keys: string }) {
  return <span class="keys" aria-hidden="true" data-keys={keys} />;
}

function place(menu: HTMLElement, opener: DOMRect): void {
  const { width, height } = menu.getBoundingClientRect();
  const within = (wanted: number, most: number) =>
    Math.max(MARGIN_PX, Math.min(wanted, most - MARGIN_PX));
  menu.style.left = `${within(opener.left, innerWidth - width)}px`;
  menu.style.top = `${within(opener.bottom, innerHeight - height)}px`;
}
