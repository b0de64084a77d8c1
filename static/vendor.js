// Puts the libraries of the bundled `renderers` extension into its package, which git ignores.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
const MODULES = join(ROOT, "node_modules");
const VENDOR = join(ROOT, "extensions", "bundled", "renderers", "vendor");

// KaTeX lists each font in three formats, and every supported browser takes the first.
const fonts = fs
  .readdirSync(join(MODULES, "katex/dist/fonts"))
  .filter((name) => name.endsWith(".woff2"));

const COPIES = {
  "katex.js": "katex/dist/katex.min.js",
  "katex.css": "katex/dist/katex.min.css",
  "mermaid.js": "mermaid/dist/mermaid.min.js",
  "licences/highlight.js.txt": "highlight.js/LICENSE",
  "licences/katex.txt": "katex/LICENSE",
  "licences/mermaid.txt": "mermaid/LICENSE",
  "licences/mermaid-third-party.txt": "mermaid/THIRD_PARTY_NOTICES",
  ...Object.fromEntries(fonts.map((name) => [`fonts/${name}`, `katex/dist/fonts/${name}`])),
};

const HIGHLIGHTER = `
  import hljs from "highlight.js/lib/core";
  import css from "highlight.js/lib/languages/css";
  import javascript from "highlight.js/lib/languages/javascript";
  import xml from "highlight.js/lib/languages/xml";
  for (const [name, rules] of Object.entries({ css, javascript, xml })) hljs.registerLanguage(name, rules);
  export const highlightMarkup = (code) => hljs.highlight(code, { language: "xml" }).value;
`;

const { outputFiles } = await build({
  stdin: { contents: HIGHLIGHTER, resolveDir: ROOT },
  globalName: "switchboardHighlight",
  bundle: true,
  minify: true,
  write: false,
});

const files = new Map([["highlight.js", outputFiles[0].contents]]);
for (const [name, source] of Object.entries(COPIES))
  files.set(name, fs.readFileSync(join(MODULES, source)));

// A server may be seeding from the folder, so a file that is already right is left alone.
for (const [name, contents] of files) {
  const path = join(VENDOR, name);
  if (fs.existsSync(path) && fs.readFileSync(path).equals(contents)) continue;
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, contents);
}
const wanted = new Set([...files.keys()].map((name) => join(VENDOR, name)));
for (const name of fs.readdirSync(VENDOR, { recursive: true })) {
  const path = join(VENDOR, name);
  if (!wanted.has(path) && fs.statSync(path).isFile()) fs.rmSync(path);
}
