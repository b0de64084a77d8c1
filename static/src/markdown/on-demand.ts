/** Heavy libraries, fetched on first use. Until one arrives, or if it never does, text is plain. */

import { signal } from "@preact/signals";

const urlOf = (name: keyof typeof LAZY_ASSETS) => new URL(LAZY_ASSETS[name], import.meta.url).href;

/** A component that calls the result is drawn again when the library arrives. */
function onDemand<T>(load: () => Promise<T>): () => T | null {
  const library = signal<T | null>(null);
  let requested = false;
  return () => {
    if (!requested) {
      requested = true;
      load().then((loaded) => {
        library.value = loaded;
      }, console.warn);
    }
    return library.value;
  };
}

function loadStylesheet(href: string): Promise<unknown> {
  return new Promise((onload, onerror) => {
    const link = document.createElement("link");
    document.head.append(Object.assign(link, { rel: "stylesheet", href, onload, onerror }));
  });
}

export const highlighter = onDemand<typeof import("./lazy/highlight")>(
  () => import(urlOf("highlight.js")),
);

export const typesetter = onDemand<typeof import("./lazy/maths")>(async () => {
  const [maths] = await Promise.all([
    import(urlOf("maths.js")),
    loadStylesheet(urlOf("katex.css")),
  ]);
  return maths;
});
