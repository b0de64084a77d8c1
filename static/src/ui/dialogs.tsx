/** Dialogs that are opened from a menu, a command or a key, and so have no component to live in. */

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";

const shown = signal<ComponentChildren>(null);

export function showDialog(draw: (close: () => void) => ComponentChildren): void {
  const dialog = draw(() => {
    if (shown.peek() === dialog) shown.value = null;
  });
  shown.value = dialog;
}

export function ShownDialog() {
  return <>{shown.value}</>;
}
