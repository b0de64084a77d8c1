/** Citations, and the references that they add up to. */

import type { Node } from "@tiptap/pm/model";
import type { Check } from "../research/evidence";
import { markdown } from "./dialect";
import { perNode } from "./schema";

export interface Cited {
  node: Node;
  pos: number;
  /** The sentence that it stands in or after. */
  claim: string;
}

export const sentencesOf = (text: string) => [
  ...new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(text),
];

function claimBefore(paragraph: Node, index: number): string {
  const texts = paragraph.children.map(
    (leaf) => leaf.text ?? (leaf.type.name === "hardBreak" ? " " : ""),
  );
  const at = texts.slice(0, index).join("").trimEnd().length - 1;
  return (
    sentencesOf(texts.join(""))
      .findLast((each) => each.index <= at)
      ?.segment.trim() ?? ""
  );
}

/** Positions count from the start of the block's content. */
export const citationsIn = perNode((block) => {
  const found: Cited[] = [];
  block.descendants((node, pos, parent, index) => {
    if (node.type.name === "citation" && parent)
      found.push({ node, pos, claim: claimBefore(parent, index) });
  });
  return found;
});

/** By source, in the order in which they are first cited. */
export const referencesOf = perNode((doc) => {
  const references = new Map<string, Cited[]>();
  doc.forEach((block, offset) => {
    for (const cited of citationsIn(block)) {
      const uses = references.get(cited.node.attrs.source) ?? [];
      uses.push({ ...cited, pos: offset + 1 + cited.pos });
      references.set(cited.node.attrs.source, uses);
    }
  });
  return references;
});

/** A check stands only while its sentence does. */
export const checkOf = ({ node, claim }: Cited): Check | null =>
  node.attrs.check?.claim === claim ? node.attrs.check : null;

export const isWebAddress = (address: string) => /^https?:\/\/\S+$/i.test(address);

export function readSource(source: string): { title: string; url: string | undefined } {
  const leaves = markdown.parseInline(source, { footnotes: new Map() })[0]?.children ?? [];
  return {
    title: leaves.map(({ type, content }) => (type.endsWith("break") ? " " : content)).join(""),
    url: leaves.map((leaf) => `${leaf.attrGet("href")}`).find(isWebAddress),
  };
}

export function sourceFrom(title: string, url: string): string {
  const text = title.replace(/[\\[\]*_`<$]/g, "\\$&");
  return url ? `[${text || url}](${url.replace(/[()\\]/g, "\\$&")})` : text;
}
