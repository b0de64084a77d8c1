/** The live state of form controls, which the DOM shim lacks: what was typed, and what was written. */

import type { Happening, Written } from "../mirror/records";

type Control = HTMLInputElement;

interface State {
  value?: string;
  checked?: boolean;
  edit: number;
  written?: Written;
}

/** Properties that the shim does not tie to their attributes. */
const REFLECTED =
  "for:htmlFor aria-label:ariaLabel value min max step rows cols colspan:colSpan rowspan:rowSpan maxlength:maxLength";
const FLAGS = "open readonly:readOnly required";

export class Controls {
  #states = new WeakMap<Element, State>();
  #serial = 0;

  constructor(private changed: () => void) {
    this.#define(HTMLInputElement, "value", (input) => input.getAttribute("value") ?? "");
    this.#define(HTMLInputElement, "checked", (input) => input.hasAttribute("checked"));
    this.#define(HTMLTextAreaElement, "value", (area) => area.textContent);
    this.#define(HTMLSelectElement, "value", (select) => {
      const option = select.querySelector("option[selected]") ?? select.querySelector("option");
      return option?.getAttribute("value") ?? option?.textContent ?? "";
    });
    reflect(
      REFLECTED,
      (element, name, value) => element.setAttribute(name, `${value}`),
      "getAttribute",
    );
    reflect(
      FLAGS,
      (element, name, value) => element.toggleAttribute(name, !!value),
      "hasAttribute",
    );
  }

  writtenTo(element: Element): Written | undefined {
    return this.#states.get(element)?.written;
  }

  absorb(element: Element, control: NonNullable<Happening["control"]>): void {
    const state = this.#stateOf(element);
    // A click on a control must not undo a write that is still on its way to the page.
    if (control.edit === state.edit) return;
    if (element.getAttribute("type") === "radio") {
      for (const other of document.querySelectorAll('input[type="radio"]')) {
        if (other.getAttribute("name") === element.getAttribute("name"))
          this.#stateOf(other).checked = false;
      }
    }
    Object.assign(state, control);
  }

  #stateOf(element: Element): State {
    const state = this.#states.get(element) ?? { edit: 0 };
    this.#states.set(element, state);
    return state;
  }

  #define(
    kind: { prototype: Element },
    name: "value" | "checked",
    initial: (control: Control) => unknown,
  ): void {
    const controls = this;
    Object.defineProperty(kind.prototype, name, {
      get(this: Control) {
        return controls.#stateOf(this)[name] ?? initial(this);
      },
      set(this: Control, given: unknown) {
        const state = controls.#stateOf(this);
        const change = name === "value" ? { value: `${given ?? ""}` } : { checked: !!given };
        const earlier = state.written?.after === state.edit ? state.written : {};
        const written = { ...earlier, ...change, serial: ++controls.#serial, after: state.edit };
        Object.assign(state, change, { written });
        controls.changed();
      },
    });
  }
}

function reflect(
  pairs: string,
  write: (element: Element, attribute: string, value: unknown) => void,
  read: "getAttribute" | "hasAttribute",
): void {
  for (const pair of pairs.split(" ")) {
    const [attribute = "", property = attribute] = pair.split(":");
    Object.defineProperty(HTMLElement.prototype, property, {
      get(this: Element) {
        return this[read](attribute);
      },
      set(this: Element, value) {
        write(this, attribute, value);
      },
    });
  }
}
