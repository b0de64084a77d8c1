/** No extension runs on a shared page, so it draws maths itself. The library loads on first use. */

import { lazyUrl } from "../core/lazy";
import { renderers } from "../extensions/contributions";

const MARKERS = [
  { open: "$$", close: "$$", isDisplay: true },
  { open: "\\[", close: "\\]", isDisplay: true },
  { open: "$", close: "$", isDisplay: false },
  { open: "\\(", close: "\\)", isDisplay: false },
];

async function draw(tex: string, isDisplay: boolean) {
  const library: typeof import("./typeset") | null = await import(lazyUrl("typeset.js")).catch(
    () => null,
  );
  const maths = library?.typeset(tex, isDisplay);
  if (!maths) return null;
  const holder = document.createElement("span");
  holder.append(maths);
  return { extension: "", holder, release() {} };
}

export function drawMaths(): void {
  for (const { open, close, isDisplay } of MARKERS) {
    renderers.add({
      subject: `inline ${open}`,
      close,
      isOwn: false,
      draw: (what) => draw((what as { text: string }).text, isDisplay),
    });
  }
}
