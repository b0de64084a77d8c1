import hljs from "highlight.js/lib/core";
import css from "highlight.js/lib/languages/css";
import javascript from "highlight.js/lib/languages/javascript";
import xml from "highlight.js/lib/languages/xml";

for (const [name, rules] of Object.entries({ css, javascript, xml }))
  hljs.registerLanguage(name, rules);

const highlightMarkup = (code: string) => hljs.highlight(code, { language: "xml" }).value;

Object.assign(globalThis, { switchboardHighlight: { highlightMarkup } });
