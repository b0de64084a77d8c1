/** The page's own keys. Those of the composer and of editors are handled where they apply. */

import { isComposing } from "./keys";

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const APPLE_NAMES: Record<string, string> = { Mod: "⌘", Shift: "⇧", Alt: "⌥", Backspace: "⌫" };
const NAMES: Record<string, string> = { Mod: "Ctrl", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** "Mod" is Command on Apple's keyboards, and Control on others. */
export const SHORTCUTS = {
  search: "Mod+K",
  newChat: "Mod+Shift+O",
  write: "Mod+;",
  previousChat: "Alt+ArrowUp",
  nextChat: "Alt+ArrowDown",
  deleteChat: "Mod+Shift+Backspace",
  settings: "Mod+.",
  shortcuts: "Mod+/",
};

export function spell(keys: string): string {
  const names = keys.split("+").map((key) => (IS_APPLE && APPLE_NAMES[key]) || NAMES[key] || key);
  return names.join(IS_APPLE ? "" : "+");
}

export function isPressed(keys: string, event: KeyboardEvent): boolean {
  const parts = keys.split("+");
  const key = parts.at(-1) ?? "";
  // On a Cyrillic or Greek layout, a letter goes by its place.
  const pressed = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  // Many layouts need Shift for a symbol.
  const isSymbol = !/\w/.test(key);
  return (
    !isComposing(event) &&
    pressed.toLowerCase() === key.toLowerCase() &&
    (IS_APPLE ? event.metaKey : event.ctrlKey) === parts.includes("Mod") &&
    event.altKey === parts.includes("Alt") &&
    (isSymbol || event.shiftKey === parts.includes("Shift"))
  );
}
