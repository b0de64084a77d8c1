/** Keeps the active surface equal to the mode in the address. */

import { computed } from "@preact/signals";
import { events } from "../bus/socket";
import { openMode } from "../core/router";
import { Contributions } from "./contributions";

// A mode that does not let go in this time is taken off the screen anyway.
const LONGEST_LEAVING_MS = 1000;

interface Surface {
  /** `EXTENSION/SURFACE`. */
  mode: string;
  activate(): Promise<unknown>;
  deactivate(): Promise<unknown>;
  /** Gives back whatever regions it has left replaced. */
  restore(): void;
}

export const surfaces = new Contributions<Surface>();

const wanted = computed(
  () => surfaces.all.value.find(({ mode }) => mode === openMode.value) ?? null,
);
let active: Surface | null = null;
let switching = false;

function announce(event: string, surface: Surface | null): void {
  const [extension = null, id = "chat"] = surface?.mode.split("/") ?? [];
  events.emit(event, { surface: id, extension });
}

async function switchSurface(): Promise<void> {
  if (switching || active === wanted.peek()) return;
  switching = true;
  if (active) {
    await Promise.race([
      active.deactivate(),
      new Promise((late) => setTimeout(late, LONGEST_LEAVING_MS)),
    ]);
    active.restore();
  }
  announce("surface.deactivated", active);
  active = wanted.peek();
  void active?.activate();
  announce("surface.activated", active);
  switching = false;
}

export function followModes(): void {
  wanted.subscribe(() => queueMicrotask(switchSurface));
}
