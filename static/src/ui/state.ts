import { signal } from "@preact/signals";

export type SettingsTab =
  | "general"
  | "shortcuts"
  | "titles"
  | "extensions"
  | "tokens"
  | "links"
  | "data"
  | "personas"
  | "usage"
  | "providers";

/** The open tab of the settings dialog; null while it is closed. */
export const settingsTab = signal<SettingsTab | null>(null);

export const isPaletteOpen = signal(false);

/** On a narrow screen the sidebar is a drawer. */
export const drawerOpen = signal(false);

const narrowScreen = matchMedia("(max-width: 760px)");
export const narrow = signal(narrowScreen.matches);
narrowScreen.addEventListener("change", () => {
  narrow.value = narrowScreen.matches;
});

export const touchOnly = matchMedia("(pointer: coarse)");

export function focusComposer(): void {
  // On a phone this would raise the keyboard over what the person came to read.
  if (touchOnly.matches) return;
  const boxes = [...document.querySelectorAll<HTMLElement>(".composer textarea")];
  boxes.find((box) => box.offsetParent)?.focus();
}
