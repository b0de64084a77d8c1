import katex from "katex";

/** Null for TeX that is wrong or still incomplete. */
export function typeset(tex: string, displayMode: boolean): DocumentFragment | null {
  let html: string;
  try {
    html = katex.renderToString(tex, { displayMode, strict: "ignore", trust: false, maxSize: 20 });
  } catch {
    return null;
  }
  // The page's policy forbids style attributes, which even `katex.render` sets on SVG and MathML.
  // KaTeX escapes quotes in text, so this finds only its own attributes.
  const template = document.createElement("template");
  template.innerHTML = html.replaceAll(' style="', ' data-style="');
  for (const element of template.content.querySelectorAll<HTMLElement>("[data-style]")) {
    element.style.cssText = element.dataset.style ?? "";
    element.removeAttribute("data-style");
  }
  return template.content;
}
