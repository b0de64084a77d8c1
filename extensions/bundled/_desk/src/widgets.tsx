import { signal, useSignal } from "@preact/signals";
import { type IconNode, X } from "lucide";
import { type ComponentChildren, h, type VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { messageOf } from "./work";

export function Icon({ icon }: { icon: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {icon.map(([tag, attributes]) => h(tag, { ...attributes }))}
    </svg>
  );
}

export function IconButton(props: { icon: IconNode; label: string; onClick(): unknown }) {
  const { icon, label, onClick } = props;
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon icon={icon} />
    </button>
  );
}

export function Button(props: { kind?: string; onClick(): unknown; children: ComponentChildren }) {
  return (
    <button type="button" class={`button small ${props.kind ?? ""}`} onClick={props.onClick}>
      {props.children}
    </button>
  );
}

export function Problem({ text }: { text: string | null }) {
  if (!text) return null;
  return (
    <div class="notice problem" role="alert">
      <p>{text}</p>
    </div>
  );
}

export function Busy({ children }: { children: string }) {
  return (
    <p class="desk-busy hint" role="status">
      <span class="spinner" /> {children}
    </p>
  );
}

/** It runs once at a time, and a failure is kept for showing. */
export function useAction(action: () => unknown) {
  const busy = useSignal(false);
  const error = useSignal<string | null>(null);
  async function run(event?: Event): Promise<void> {
    event?.preventDefault();
    if (busy.value) return;
    [busy.value, error.value] = [true, null];
    try {
      await action();
    } catch (failure) {
      error.value = messageOf(failure);
    } finally {
      busy.value = false;
    }
  }
  return { run, busy: busy.value, error: error.value };
}

export const bind = (text: { value: string }) => ({
  value: text.value,
  onInput(event: Event) {
    text.value = (event.currentTarget as HTMLInputElement).value;
  },
});

export const literal = { autocapitalize: "off", autocomplete: "off", spellcheck: false } as const;

interface FieldProps {
  label: string;
  text: { value: string };
  suggestions?: string[];
  placeholder?: string;
  autofocus?: boolean;
}

export function Field({ label, text, suggestions = [], ...rest }: FieldProps) {
  const id = `desk-${useId()}`;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input id={id} list={`${id}-list`} {...literal} {...bind(text)} {...rest} />
      <datalist id={`${id}-list`}>
        {suggestions.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </div>
  );
}

export function Check(props: { checked: boolean; onChange(): void; children: ComponentChildren }) {
  return (
    <label class="desk-check">
      <input type="checkbox" checked={props.checked} onChange={props.onChange} />
      {props.children}
    </label>
  );
}

/** A node that the page draws. */
export function Holder({ node, class: name }: { node: HTMLElement; class?: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => holder.current?.replaceChildren(node), [node]);
  return <div ref={holder} class={name} />;
}

export const dialog = signal<VNode | null>(null);

export function openDialog(content: VNode | null): void {
  dialog.value = content;
}

export const closeDialog = () => openDialog(null);

export function Dialog({ label, children }: { label: string; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = element.current;
    shown?.showModal();
    return () => shown?.close();
  }, []);
  return (
    <dialog
      ref={element}
      class="dialog roomy"
      aria-label={label}
      onClose={() => element.current && closeDialog()}
    >
      <div class="dialog-title">
        <h2>{label}</h2>
        <IconButton icon={X} label="Close" onClick={closeDialog} />
      </div>
      {children}
    </dialog>
  );
}

interface FormProps {
  label: string;
  verb: string;
  isDanger?: boolean;
  action(): unknown;
  children: ComponentChildren;
}

export function FormDialog({ label, verb, isDanger, action, children }: FormProps) {
  const submit = useAction(async () => {
    await action();
    closeDialog();
  });
  return (
    <Dialog label={label}>
      <form class="dialog-body stack" onSubmit={submit.run}>
        {children}
        <Problem text={submit.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={closeDialog}>
            Cancel
          </button>
          <button
            type="submit"
            class={`button ${isDanger ? "danger" : "primary"}`}
            aria-disabled={submit.busy}
          >
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

interface NoticeProps {
  kind?: "asking" | "problem";
  /** It shows while this holds something, and can be dismissed. */
  of: { value: unknown };
  children: ComponentChildren;
}

/** Its region is always there, so that a screen reader says what appears in it. */
export function Notice({ kind, of, children }: NoticeProps) {
  const dismiss = () => {
    of.value = null;
  };
  return (
    <div role="status">
      {!!of.value && (
        <div class={`desk-banner ${kind ?? ""}`}>
          <p>{children}</p>
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}

/** A mode's first screen, unless what was open last is on its way. */
export function Start(props: { isResuming: boolean; title: string; children: ComponentChildren }) {
  return (
    <div class="desk-start stack">
      {props.isResuming ? (
        <Busy>Opening…</Busy>
      ) : (
        <>
          <h1>{props.title}</h1>
          {props.children}
        </>
      )}
    </div>
  );
}
