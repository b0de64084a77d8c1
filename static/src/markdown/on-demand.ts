/** The highlighter is heavy, and fetched on first use. Until it arrives, or if it never does, code is plain. */

import { signal } from "@preact/signals";
import { lazyUrl } from "../core/lazy";

const library = signal<typeof import("./lazy/highlight") | null>(null);
let isRequested = false;

/** A component that calls this is drawn again when the library arrives. */
export function highlighter() {
  if (!isRequested) {
    isRequested = true;
    import(lazyUrl("highlight.js")).then(async (loaded) => {
      // Loading it and first using it would make one long task.
      await new Promise((resolve) => setTimeout(resolve));
      library.value = loaded;
    }, console.warn);
  }
  return library.value;
}
