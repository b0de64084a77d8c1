/** A section runs from a heading to the next heading of any level. Section 0 is what precedes the first. */

import type { Node } from "@tiptap/pm/model";
import { isSuggestion, perNode } from "./schema";

export interface Placed {
  node: Node;
  pos: number;
}

export interface Section {
  number: number;
  title: string;
  level: number;
  pos: number;
  end: number;
  words: number;
  suggestions: number;
  blocks: Placed[];
}

// Chinese and Japanese have no spaces, and count by the character.
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}][^\s\p{sc=Han}]*/gu;

const wordsIn = perNode(
  (block) => block.textBetween(0, block.content.size, " ").match(WORD)?.length ?? 0,
);

export const sectionsOf = perNode((doc) => {
  const sections: Section[] = [];
  const begin = (title: string, level: number, pos: number) => {
    const empty = { end: pos, words: 0, suggestions: 0, blocks: [] };
    sections.push({ number: sections.length, title, level, pos, ...empty });
    return sections.at(-1) as Section;
  };
  let section = begin("", 0, 0);
  doc.forEach((node, pos) => {
    if (node.type.name === "heading") section = begin(node.textContent, node.attrs.level, pos);
    if (isSuggestion(node)) section.suggestions++;
    else section.blocks.push({ node, pos });
    section.words += wordsIn(node);
    section.end = pos + node.nodeSize;
  });
  return sections;
});

export const wordsOf = (doc: Node) => sectionsOf(doc).reduce((sum, { words }) => sum + words, 0);

export function titleOf(doc: Node): string {
  const heading = sectionsOf(doc).find(({ title }) => title.trim())?.title;
  const opening = doc.children.find((node) => node.type.name === "paragraph" && node.textContent);
  return [...(heading ?? opening?.textContent ?? "").trim()].slice(0, 80).join("") || "Untitled";
}
