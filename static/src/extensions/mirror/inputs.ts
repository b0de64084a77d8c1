/** Tells the Worker what the user does, and applies its writes without disturbing their typing. */

import { isComposing } from "../../ui/keys";
import type { Happening, Written } from "./records";

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const TYPES = `click dblclick input change submit keydown keyup focus blur focusin focusout toggle
  mousedown mouseup mouseenter mouseleave compositionstart compositionend`.split(/\s+/);
const FIELDS = "key code shiftKey ctrlKey altKey metaKey repeat button isComposing newState".split(
  " ",
);

const isControl = (node: unknown): node is Control =>
  node instanceof HTMLInputElement ||
  node instanceof HTMLTextAreaElement ||
  node instanceof HTMLSelectElement;

interface State {
  /** How many edits the user has made. */
  edit: number;
  serial?: number;
  composing?: boolean;
  /** A write that waits for the composition to end. */
  held?: Written;
}

export class Inputs {
  #states = new WeakMap<Control, State>();

  constructor(
    private idOf: (node: Node) => number | undefined,
    private tell: (happening: Happening) => void,
  ) {}

  listenAt(root: HTMLElement): void {
    for (const type of TYPES) root.addEventListener(type, this.#forward, { capture: true });
  }

  write(control: Element, written: Written): void {
    if (!isControl(control)) return;
    const state = this.#stateOf(control);
    // An answer to an earlier keystroke would undo the later ones.
    if (written.serial === state.serial || written.after < state.edit) return;
    state.held = state.composing ? written : undefined;
    if (state.composing) return;
    state.serial = written.serial;
    if (written.checked !== undefined && control instanceof HTMLInputElement)
      control.checked = !!written.checked;
    if (written.value !== undefined) setValue(control, `${written.value}`);
  }

  #forward = (event: Event): void => {
    const { target, type, bubbles } = event;
    const node = this.idOf(target as Node);
    if (node === undefined) return;
    if (type === "submit") event.preventDefault();
    // Enter that confirms a composition is not for the script.
    if (event instanceof KeyboardEvent && isComposing(event)) return;
    const fields = Object.fromEntries(FIELDS.map((field) => [field, Reflect.get(event, field)]));
    this.tell({
      node,
      type,
      bubbles,
      fields,
      control: isControl(target) ? this.#track(target, type) : undefined,
    });
  };

  #track(control: Control, type: string): Happening["control"] {
    const state = this.#stateOf(control);
    const checked = control instanceof HTMLInputElement && control.checked;
    // A checkbox has changed by the time of its click, which comes before its input event.
    const toggles = type === "click" && ["checkbox", "radio"].includes(control.type);
    if (type === "input" || toggles) state.edit++;
    if (type.startsWith("composition")) state.composing = type === "compositionstart";
    const snapshot = { value: control.value, checked, edit: state.edit };
    if (state.held) this.write(control, state.held);
    return snapshot;
  }

  #stateOf(control: Control): State {
    const state = this.#states.get(control) ?? { edit: 0 };
    this.#states.set(control, state);
    return state;
  }
}

/** The caret keeps its distance from the end, which suits a script that tidies what was just typed. */
function setValue(control: Control, value: string): void {
  if (control.value === value) return;
  const caret = control instanceof HTMLSelectElement ? null : control.selectionEnd;
  const fromEnd = control.value.length - (caret ?? 0);
  control.value = value;
  if (caret === null || control instanceof HTMLSelectElement || control !== document.activeElement)
    return;
  const position = Math.max(0, value.length - fromEnd);
  control.setSelectionRange(position, position);
}
