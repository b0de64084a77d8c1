import { css } from "@codemirror/lang-css";
import { html } from "@codemirror/lang-html";
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { markdown } from "@codemirror/lang-markdown";
import { python } from "@codemirror/lang-python";
import { yaml } from "@codemirror/lang-yaml";
import {
  HighlightStyle,
  StreamLanguage,
  type StreamParser,
  syntaxHighlighting,
} from "@codemirror/language";
import { c, cpp, csharp, java, kotlin } from "@codemirror/legacy-modes/mode/clike";
import { dockerFile } from "@codemirror/legacy-modes/mode/dockerfile";
import { go } from "@codemirror/legacy-modes/mode/go";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import { rust } from "@codemirror/legacy-modes/mode/rust";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { standardSQL } from "@codemirror/legacy-modes/mode/sql";
import { swift } from "@codemirror/legacy-modes/mode/swift";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { xml } from "@codemirror/legacy-modes/mode/xml";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { nameOf } from "../paths";

const stream = (parser: StreamParser<unknown>) => () => StreamLanguage.define(parser);

const BY_ENDINGS: Record<string, () => Extension> = {
  "js mjs cjs jsx": () => javascript({ jsx: true }),
  "ts mts cts": () => javascript({ typescript: true }),
  tsx: () => javascript({ jsx: true, typescript: true }),
  "py pyi star": python,
  "css scss": css,
  "html htm vue svelte": html,
  json: json,
  "md markdown": markdown,
  "yml yaml": yaml,
  "c h": stream(c),
  "cc cpp hpp": stream(cpp),
  cs: stream(csharp),
  java: stream(java),
  "kt kts": stream(kotlin),
  dockerfile: stream(dockerFile),
  go: stream(go),
  rb: stream(ruby),
  rs: stream(rust),
  "sh bash zsh": stream(shell),
  sql: stream(standardSQL),
  swift: stream(swift),
  toml: stream(toml),
  "xml svg": stream(xml),
};

export function languageOf(path: string): Extension {
  const ending = nameOf(path).toLowerCase().split(".").at(-1) ?? "";
  return (
    Object.entries(BY_ENDINGS).find(([endings]) => endings.split(" ").includes(ending))?.[1]() ?? []
  );
}

/** The page's own colours for code. */
export const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.comment, tags.meta], class: "hljs-comment" },
    { tag: [tags.keyword, tags.tagName], class: "hljs-keyword" },
    { tag: [tags.string, tags.regexp], class: "hljs-string" },
    { tag: [tags.number, tags.bool, tags.null, tags.atom], class: "hljs-number" },
    {
      tag: [tags.function(tags.variableName), tags.attributeName, tags.heading, tags.link],
      class: "hljs-title",
    },
    { tag: [tags.typeName, tags.className], class: "hljs-type" },
  ]),
);
