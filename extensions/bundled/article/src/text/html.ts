/** Blocks as HTML that runs nothing and loads nothing. */

import { type DOMOutputSpec, DOMSerializer, Fragment, type Node } from "@tiptap/pm/model";
import { fromMarkdown } from "./reading";
import { isWebAddress, referencesOf } from "./references";
import { isEmbeddedImage, isSuggestion, schema } from "./schema";

const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE = `:root{color-scheme:light dark}
body{max-width:42rem;margin:3rem auto;padding:0 1rem;font:1.0625rem/1.65 system-ui,sans-serif}
h1,h2,h3{line-height:1.25}img{max-width:100%}pre{padding:1em;overflow:auto;background:#8882}
blockquote{margin-left:0;padding-left:1em;border-left:3px solid #8886}table{border-collapse:collapse}
th,td{padding:.4em .8em;border:1px solid #8886;text-align:start}:is(li,th,td)>p{margin:.2em 0}`;

function imageOf({ attrs: { src, alt } }: Node): DOMOutputSpec {
  if (isEmbeddedImage(src)) return ["img", { src, alt }];
  return isWebAddress(src)
    ? ["a", { href: src }, `Image: ${alt || src}`]
    : ["span", `Image: ${alt} (${src})`];
}

export function toElement(doc: Node): HTMLElement {
  const sources = [...referencesOf(doc).keys()];
  const numbers = new Map(sources.map((source, index) => [source, index + 1]));
  const usual = DOMSerializer.fromSchema(schema);
  const citation = ({ attrs }: Node): DOMOutputSpec => {
    const number = numbers.get(attrs.source);
    return ["sup", ["a", { href: `#reference-${number}` }, `[${number}]`]];
  };
  const taskItem = ({ attrs }: Node): DOMOutputSpec => ["li", { "data-checked": attrs.checked }, 0];
  const nodes = { ...usual.nodes, image: imageOf, citation, taskItem };
  const serializer = new DOMSerializer(nodes, usual.marks);
  const fill = (tag: string, blocks: Node[]) =>
    serializer.serializeFragment(
      Fragment.from(blocks),
      {},
      document.createElement(tag),
    ) as HTMLElement;
  const article = fill(
    "article",
    doc.children.filter((block) => !isSuggestion(block)),
  );
  if (sources.length === 0) return article;
  const list = document.createElement("ol");
  for (const [source, number] of numbers)
    list.append(Object.assign(fill("li", fromMarkdown(source)), { id: `reference-${number}` }));
  article.append(Object.assign(document.createElement("h2"), { textContent: "References" }), list);
  return article;
}

export function toHtml(doc: Node, title: string): string {
  const named = Object.assign(document.createElement("title"), { textContent: title });
  return `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
${named.outerHTML}
<style>${STYLE}
[data-checked=true]{list-style:"☑ "}[data-checked=false]{list-style:"☐ "}</style>
${toElement(doc).outerHTML}
`;
}
