/** Everyday parts of the DOM that the shim lacks. */

// biome-ignore lint/suspicious/noExplicitAny: the shim has one class for many kinds of element
type Any = any;

const CONTROLS = "input, select, textarea, button, output";
const isToggle = ({ type }: Any) => type === "checkbox" || type === "radio";
const optionValue = (option: Any) => option.getAttribute("value") ?? option.textContent;

/** Its `this` is an element. */
function extend(kind: { prototype: object }, members: ThisType<Any>): void {
  Object.defineProperties(kind.prototype, Object.getOwnPropertyDescriptors(members));
}

function insert(parent: Any, tag: string, index = -1): Element {
  return parent.insertBefore(document.createElement(tag), parent.children[index] ?? null);
}

function reset(control: Any): void {
  if (isToggle(control)) control.checked = control.hasAttribute("checked");
  else if (control.localName === "input") control.value = control.getAttribute("value");
  else if (control.localName === "textarea") control.value = control.textContent;
  else if (control.localName === "select")
    control.selectedIndex = Math.max(
      0,
      control.options.findIndex((option: Any) => option.selected),
    );
}

class FormDataOfShim extends FormData {
  constructor(form?: Any) {
    super();
    for (const control of form?.querySelectorAll("input, select, textarea") ?? []) {
      const { name, disabled, checked, value } = control;
      if (!name || disabled || (isToggle(control) && !checked)) continue;
      this.append(name, isToggle(control) ? value || "on" : value);
    }
  }
}

function Option(text = "", value?: string, isDefault = false, isSelected = false): Element {
  const option = Object.assign(document.createElement("option"), { textContent: text });
  if (value !== undefined) option.value = value;
  option.selected = isDefault || isSelected;
  return option;
}

export function addIdioms(): void {
  Object.assign(self, { FormData: FormDataOfShim, Option });
  // Scripts call these in passing, and should go on although the page does not follow.
  for (const name of ["scrollIntoView", "scrollTo", "select", "setSelectionRange"])
    Object.assign(HTMLElement.prototype, { [name]() {} });
  extend(HTMLElement, {
    get elements() {
      const controls = [...this.querySelectorAll(CONTROLS)];
      for (const control of controls.toReversed()) {
        for (const name of [control.id, control.getAttribute("name")])
          if (name && name !== "length")
            Object.defineProperty(controls, name, { value: control, configurable: true });
      }
      return controls;
    },
    reset() {
      for (const control of this.elements) reset(control);
    },
    insertRow(index?: number) {
      const body =
        this.localName === "table" && (this.querySelector("tbody") ?? insert(this, "tbody"));
      return insert(body || this, "tr", index);
    },
    insertCell(index?: number) {
      return insert(this, "td", index);
    },
  });
  extend(HTMLInputElement, {
    get valueAsNumber() {
      return Number.parseFloat(this.value);
    },
  });
  extend(HTMLSelectElement, {
    add(option: Element) {
      this.append(option);
    },
    get selectedIndex() {
      return [...this.options].findIndex((option) => optionValue(option) === this.value);
    },
    set selectedIndex(index: number) {
      this.value = this.options[index] ? optionValue(this.options[index]) : "";
    },
  });
}
