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
  /** The mode that it shares with others, or else empty. */
  group: string;
  /** Told as that mode opens and closes, whichever of its tabs is in front. */
  tell(change: "enter" | "leave"): void;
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

let entered: Surface[] = [];

function tellGroup(): void {
  const [before, all] = [entered, surfaces.all.peek()];
  const open = wanted.peek();
  entered = all.filter((each) => each === open || (each.group && each.group === open?.group));
  for (const each of before) if (all.includes(each) && !entered.includes(each)) each.tell("leave");
  for (const each of entered) if (!before.includes(each)) each.tell("enter");
}

export function followModes(): void {
  for (const changing of [wanted, surfaces.all])
    changing.subscribe(() => queueMicrotask(tellGroup));
  wanted.subscribe(() => queueMicrotask(switchSurface));
}
