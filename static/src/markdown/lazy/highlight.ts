import hljs from "highlight.js/lib/common";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import nginx from "highlight.js/lib/languages/nginx";
import powershell from "highlight.js/lib/languages/powershell";

hljs.registerLanguage("dockerfile", dockerfile);
hljs.registerLanguage("nginx", nginx);
hljs.registerLanguage("powershell", powershell);

// Some grammars take quadratic time on one long line, and the page would freeze.
const LONGEST_CODE = 60_000;
const LONGEST_LINE = 2000;

/** Escaped HTML, or null for code that should stay plain. */
export function highlight(code: string, language: string): string | null {
  if (!hljs.getLanguage(language) || code.length > LONGEST_CODE) return null;
  if (code.split("\n").some((line) => line.length > LONGEST_LINE)) return null;
  return hljs.highlight(code, { language, ignoreIllegals: true }).value;
}
