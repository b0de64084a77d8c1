import assert from "node:assert/strict";
import { test } from "node:test";
import { EditorState } from "@tiptap/pm/state";
import * as fc from "fast-check";
import { weigh } from "../../extensions/bundled/article/src/research/evidence";
import { surplusOf } from "../../extensions/bundled/article/src/saving/library";
import {
  become,
  changesOf,
  hashesOf,
  merge,
} from "../../extensions/bundled/article/src/saving/merging";
import { fromFile, fromMarkdown } from "../../extensions/bundled/article/src/text/reading";
import { schema } from "../../extensions/bundled/article/src/text/schema";
import { sectionsOf } from "../../extensions/bundled/article/src/text/sections";
import {
  settle,
  suggest,
  suggestionsOf,
} from "../../extensions/bundled/article/src/text/suggestions";
import { toMarkdown } from "../../extensions/bundled/article/src/text/writing";

const SEEDED = { seed: 7, numRuns: 100 };
const docOf = (text: string) => schema.node("doc", null, fromMarkdown(text));
const paragraphs = (texts: string[]) => docOf(texts.join("\n\n"));

test("Markdown comes out as it went in, also where the editor has no form for it", () => {
  for (const text of [
    "---\ntitle: A *b*\ntags: [x]\n---\n\n# Head",
    '**Bold *and* more**, ~~gone~~, [`code`](https://a.example/x_\\(y\\) "T") and ![alt](pic.png)',
    "[![Badge](https://a.example/b.svg)](https://a.example)",
    "- one\n  - two\n- three\n\n3. x\n4. y",
    "- one\n\n  more\n- ```js\n  a\n  ```",
    "- [x] done\n- [ ] open",
    "- [x] done\n- plain",
    "> [!NOTE] Mind\n> the gap",
    "| a | b |\n| :-- | --: |\n| `x\\|y` | one<br>two |",
    "| a |\n|---|\n| one | too many |",
    "````md title=x\n```\n````",
    "Tall[^1], old[^2] and tall[^1].\n\n[^1]: [A](https://a.example), p. 3\n[^2]: Note\n\n    More",
    "Nobody[^who] knows.\n\n[spare]: https://a.example\n\n[^unused]: Kept",
    "<details><summary>S</summary>\n\nA <kbd>key</kbd> <!-- why -->\n\n</details>",
    "$a_1 * b_2 * c$ costs $5 or $6, says [[Wiki_page]] and [@doe_99] {{< x_y_ >}}\n\n$$\na \\\\ b\n$$",
    ":::tip\nKeep *lines*\n:::\n\nTerm\n: Meaning",
    "One\\\n\\# two",
  ]) {
    const doc = docOf(text);
    doc.check();
    assert.equal(toMarkdown(doc.children), text);
  }
});

test("a file reads the same with a BOM and CRLF, and another encoding is named", () => {
  const text = "---\na: 1\n---\n\n# Café[^1]\n\n[^1]: Note";
  assert.equal(toMarkdown(fromFile(Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`))), text);
  const wide = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const bytes of [wide, Buffer.from(wide).swap16()])
    assert.equal(toMarkdown(fromFile(bytes)), text);
  assert.equal(fromFile(Buffer.from("#\u00a0Title"))[0]?.type.name, "heading");
  for (const encoding of ["latin1", "utf16le"] as const)
    assert.throws(() => fromFile(Buffer.from(text, encoding)), /UTF-8/);
  assert.throws(() => fromMarkdown(`${"> ".repeat(200)}deep`), /nest too deeply/);
});

test("typed text stays text through an export and an import", () => {
  const pieces = [..."*_`[]()<>&#$!|~\\{}%:-+=^.1 a", "b>", "amp;", "---", "1)", "1. "];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { minLength: 1 }), (chosen) => {
      const typed = chosen.join("").trim() || "a";
      const paragraph = schema.node("paragraph", null, schema.text(typed));
      assert.deepEqual(fromMarkdown(toMarkdown([paragraph])).map(String), [`${paragraph}`]);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test("any Markdown gives a valid article that has all its words", () => {
  const marks = [
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "# ",
    "|",
    "|-|\n",
    "```",
    "*",
    "[",
    "]",
    "[^a]",
    "[^a]: ",
    "[ ] ",
    "<b>",
    "  ",
    "$",
  ];
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...marks, "W", "W", "W"), { size: "medium" }),
      (chosen) => {
        const text = chosen.map((piece, at) => (piece === "W" ? `w${at}w` : piece)).join("");
        const blocks = fromMarkdown(text);
        for (const block of blocks) block.check();
        const written = toMarkdown(blocks);
        for (const word of text.match(/w\d+w/g) ?? []) assert.ok(written.includes(word), word);
      },
    ),
    { ...SEEDED, numRuns: 200 },
  );
});

test("a merge loses nothing that either tab wrote, and repeats nothing", () => {
  const base = ["a", "b", "c", "d", "e"];
  const edits = fc.array(fc.constantFrom("keep", "keep", "change", "remove", "add"), {
    minLength: 5,
    maxLength: 5,
  });
  const apply = (who: string, chosen: string[]) => [
    "title",
    ...base.flatMap(
      (old, at) =>
        ({ change: [who + old], remove: [], add: [old, who + old] })[chosen[at] ?? ""] ?? [old],
    ),
  ];
  fc.assert(
    fc.property(edits, edits, (left, right) => {
      const [mine, theirs] = [apply("my", left), apply("their", right)];
      const changes = changesOf(hashesOf(paragraphs(["title", ...base])), paragraphs(mine));
      const { blocks } = merge(JSON.parse(JSON.stringify(changes)), paragraphs(theirs));
      const { doc } = become(EditorState.create({ doc: paragraphs(mine) }).tr, blocks);
      const wanted = [...new Set([...mine, ...theirs])].filter(
        (text) => !base.includes(text) || (mine.includes(text) && theirs.includes(text)),
      );
      assert.deepEqual(doc.children.map((block) => block.textContent).sort(), wanted.sort());
    }),
    SEEDED,
  );
});

test("accepting gives the model's text and rejecting the old one, in any order", () => {
  const texts = fc.array(fc.constantFrom("a", "b", "c", "d", "- e"), {
    minLength: 1,
    maxLength: 6,
  });
  fc.assert(
    fc.property(
      texts,
      texts,
      fc.boolean(),
      fc.boolean(),
      (old, wanted, isAccepted, isBackwards) => {
        const [from, to] = [paragraphs(old), paragraphs(wanted)];
        const { tr } = EditorState.create({ doc: from });
        suggest(tr, sectionsOf(from)[0]?.blocks ?? [], [...to.children], from.content.size, "");
        const ids = suggestionsOf(tr.doc).map(({ node }) => node.attrs.id);
        for (const id of isBackwards ? ids.reverse() : ids) settle(tr, id, isAccepted);
        assert.equal(toMarkdown(tr.doc.children), toMarkdown((isAccepted ? to : from).children));
      },
    ),
    SEEDED,
  );
});

test("only a passage that is in the source, with the claim's numbers and sense, confirms it", () => {
  const tower = "The tower is 1,040 metres tall and has 120 steps.";
  const lamp = "The lamp was not replaced in 1950.";
  const coffee = "Coffee is served at noon, and tea isn’t poured.";
  const source = `It opened in 1921. ${tower}\n\n${lamp} ${coffee} Three keepers lived\nthere.`;
  const cases: [claim: string, quote: string, passage: string | false][] = [
    ["The tower stands 1040 metres tall.", '"the tower is 1,040 metres tall"', tower],
    ["The lamp wasn't replaced in 1950.", lamp, lamp],
    ["3 keepers lived there.", "Three keepers lived there.", "Three keepers lived there."],
    ["The tower is 1,400 metres tall.", tower, false],
    ["The tower is 120 metres tall.", tower, false],
    ["Four keepers lived there.", "Three keepers lived there.", false],
    ["The tower is not 1,040 metres tall.", tower, false],
    ["The lamp was replaced in 1950.", "replaced in 1950", false],
    ["Coffee is not served at noon.", coffee, false],
    ["The tower is haunted.", "The tower is haunted.", false],
    ["Whales sing at night.", "It opened in 1921.", false],
  ];
  for (const [claim, quote, passage] of cases) {
    const found = weigh(claim, source, quote);
    assert.equal(found.confirmed && found.passage, passage, claim);
  }
});

test("versions are thinned, and the oldest and newest stay", () => {
  const versions = Array.from({ length: 60 }, (_, at) => ({
    id: `${at}`,
    at: -at,
    size: 1,
    title: "",
    words: 1,
  }));
  const gone = surplusOf(versions).map(({ id }) => Number(id));
  assert.equal(gone.length, 10);
  assert.ok(gone.every((at) => at >= 5 && at < 59));
});
