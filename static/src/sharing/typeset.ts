import katex from "katex";

/** As MathML, which needs no fonts or style sheet. Null for TeX that KaTeX cannot read. */
export function typeset(tex: string, displayMode: boolean): HTMLElement | null {
  const maths = document.createElement(displayMode ? "div" : "span");
  maths.className = "maths";
  try {
    const options = { displayMode, output: "mathml", strict: "ignore", maxSize: 20 } as const;
    // The page's policy forbids style attributes. KaTeX escapes the quotes in text.
    maths.innerHTML = katex.renderToString(tex, options).replaceAll(/ style="[^"]*"/g, "");
  } catch {
    return null;
  }
  return maths;
}
