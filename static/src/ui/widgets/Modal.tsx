import { Trash2, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../../core/i18n";
import { useAction } from "./actions";
import { useFlag } from "./flag";
import { IconButton } from "./Icon";
import { Problem } from "./Notice";

interface ModalProps {
  label: string;
  class?: string;
  open?: boolean;
  /** Ignores a click outside, which would otherwise throw away what was typed. */
  keepOpen?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** The browser traps the focus, closes on Esc or a click outside, and gives the focus back. */
export function Modal(props: ModalProps) {
  const { label, class: extra = "", open = true, keepOpen, onClose, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    if (!open || !element) return;
    const opener = document.activeElement;
    element.showModal();
    return () => {
      element.close();
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, [open]);
  const closeIfOutside = (event: PointerEvent) => {
    if (keepOpen || event.target !== dialog.current) return;
    event.preventDefault();
    onClose();
  };
  return (
    <dialog
      ref={dialog}
      class={extra}
      aria-label={label}
      // Unmounting closes it too, and that is not the person's doing.
      onClose={() => dialog.current && onClose()}
      onPointerDown={closeIfOutside}
    >
      {children}
    </dialog>
  );
}

export function Dialog({ children, ...modal }: ModalProps) {
  return (
    <Modal {...modal} class={`dialog ${modal.class ?? ""}`}>
      <div class="dialog-title">
        <h2>{modal.label}</h2>
        <IconButton icon={X} label={t("Close")} onClick={modal.onClose} />
      </div>
      {children}
    </Modal>
  );
}

interface FormProps extends ModalProps {
  save(form: HTMLFormElement): Promise<unknown>;
}

/** It closes once it has been saved. */
export function FormDialog({ save, children, ...dialog }: FormProps) {
  const saving = useAction((event) => save(event?.target as HTMLFormElement).then(dialog.onClose));
  return (
    <Dialog {...dialog}>
      <form class="dialog-body stack" onSubmit={saving.run}>
        {children}
        <Problem text={saving.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={dialog.onClose}>
            {t("Cancel")}
          </button>
          <button type="submit" class="button primary">
            {t("Save")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

interface ConfirmProps extends ModalProps {
  verb: string;
  action(): Promise<unknown>;
}

/** Asks before something that cannot be undone. */
export function Confirm({ verb, action, children, ...dialog }: ConfirmProps) {
  const confirm = useAction(() => action().then(dialog.onClose));
  return (
    <Dialog {...dialog}>
      <div class="dialog-body stack">
        <p>{children}</p>
        <Problem text={confirm.error} />
        <div class="buttons">
          <button type="button" class="button" autofocus onClick={dialog.onClose}>
            {t("Cancel")}
          </button>
          <button type="button" class="button danger" onClick={confirm.run}>
            {verb}
          </button>
        </div>
      </div>
    </Dialog>
  );
}

interface RemoveProps extends Omit<ConfirmProps, "onClose"> {
  question: string;
}

export function RemoveButton({ label, question, ...confirm }: RemoveProps) {
  const asking = useFlag();
  return (
    <>
      <IconButton icon={Trash2} label={label} onClick={asking.on} />
      {asking.isOn && <Confirm {...confirm} label={question} onClose={asking.off} />}
    </>
  );
}
