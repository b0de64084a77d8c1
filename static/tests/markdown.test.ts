import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { parseBlocks, type Tree } from "../src/markdown/parse";
import { MarkdownStream } from "../src/markdown/stream";

const TEX = { $: "$", $$: "$$", "\\(": "\\)", "\\[": "\\]" };

const atOnce = (text: string) => parseBlocks(text, TEX).map(({ tree }) => tree);

function find(trees: Tree[], tag: RegExp): string[] {
  return trees.flatMap((tree) => {
    if (typeof tree === "string") return [];
    return tag.test(tree.tag) ? tree.children.join("") : find(tree.children, tag);
  });
}

for (const [text, ...expected] of [
  ["R$ 12,29 e R$ 15,83"],
  ["R$12,29 e R$15,83"],
  ["**$1.50** or $4"],
  ["$5 or $10"],
  ["$5-$10 or $5/$6"],
  ["5$ or 10$"],
  ["from $20 to 30$ a month"],
  ["echo $HOME/$USER"],
  ["`$x$` and \\$y\\$"],
  ["see \\[1\\]"],
  ["$$ is a lot of money"],
  ["$x^2$ and \\(x^2\\)", "x^2", "x^2"],
  ["$5 for $x$", "x"],
  ["面积是$a_1 * b_1$。", "a_1 * b_1"],
  ["the $n$th of $2x + 1$", "n", "2x + 1"],
  ["$$a$$ then \\[ b \\]", "a", " b "],
  ["So:\n$$\na\n- b\n=\n$$\nafter", "a\n- b\n="],
  ["1. Item\n   \\[\n   a \\\\ b\n   \\]", "a \\\\ b"],
]) {
  test(`maths in ${JSON.stringify(text)}`, () => {
    assert.deepEqual(find(atOnce(text ?? ""), /^marked/), expected);
  });
}

test("HTML stays text, but for a line break", () => {
  const [paragraph] = atOnce("<img src=x onerror=y><br>z");
  const lineBreak = { tag: "br", attrs: {}, children: [] };
  assert.deepEqual(paragraph?.children, ["<img src=x onerror=y>", lineBreak, "z"]);
});

test("endless emphasis is flattened and keeps its text", () => {
  const json = JSON.stringify(atOnce(`${"*".repeat(20_000)}deep${"*".repeat(20_000)}`));
  assert.ok(json.includes("deep") && json.split("strong").length < 100);
});

const LINES = [
  ...["", "", "", "text", "more *text", "end* 🙂", "# Title", "===", "---", "> quote", ">", "<br>"],
  ...["- item", "* item", "-", "  - inner", "  indented", "    code", "1. one", "2) two", "10"],
  ...["```", "```js", "  ```", "~~~", "````", "$$", "\\[", "\\]", "$$ x $$", "$$\\begin{a}"],
  ...["| a | b |", "|---|--:|", "a | b", "-|-", "- a | b", "[ref]", "[ref]: http://example.test"],
];
const line = fc.constantFrom(...LINES);
const run = fc
  .tuple(
    fc.constantFrom("```py", "| a | b |\n|-|-|", "- first", "3. third", "text"),
    fc.array(line, { minLength: 1, maxLength: 2 }),
    line,
    fc.nat(20),
    fc.array(fc.constantFrom(["> ", "> "], ["- ", "  "], ["1. Item\n\n    ", "    "]), {
      maxLength: 2,
    }),
  )
  .map(([opening, a, b, count, containers]) => {
    const many = Array(count).fill(a).flat();
    return containers.reduce(
      (text, [first, others]) => first + text.replaceAll("\n", `\n${others}`),
      [opening, ...many, b, ...many].join("\n"),
    );
  });
const document = fc
  .tuple(
    fc.array(fc.oneof({ arbitrary: line, weight: 6 }, run), { maxLength: 15, size: "max" }),
    fc.constantFrom("\n", "\r\n"),
  )
  .map(([lines, ending]) => lines.join("\n").replaceAll("\n", ending));

/** A growing fence is held in pieces. */
const joined = (trees: Tree[]): Tree[] =>
  trees.map((each) => {
    if (typeof each === "string") return each;
    const { tag, children } = each;
    return { ...each, children: tag === "fence" ? [children.join("")] : joined(children) };
  });

test("text that arrives in pieces reads as it would at once, at every step", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  const property = fc.property(document, sizes, (text, sizes) => {
    const stream = new MarkdownStream(TEX);
    for (let end = 0, step = 0; end < text.length; end += sizes[step++ % sizes.length] ?? 1) {
      const soFar = text.slice(0, end);
      const shown = stream.update(soFar, false);
      // A link's definition only reaches other blocks at the end.
      if (!text.includes("]:")) assert.deepEqual(joined(shown), atOnce(soFar));
    }
    assert.deepEqual(stream.update(text, true), atOnce(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("text that was replaced is parsed afresh", () => {
  const stream = new MarkdownStream(TEX);
  stream.update("a\n\nb\n\nc\n\nd\n\n", false);
  assert.deepEqual(stream.update("a\n\nb", true), atOnce("a\n\nb"));
});

for (const [kind, opening, unit] of [
  ["paragraphs", "", "Some **words** here.\n\n"],
  ["one fence", "```py\n", "print(1)\n\n"],
  ["one list", "", "1. An item\n   - inside\n"],
  ["one table", "| a | b |\n|---|---|\n", "| 1 | 2 |\n"],
  ["one quotation", "", "> Some words.\n>\n"],
  ["one list in a list", "1. Steps\n", "    - A step\n"],
  ["one item", "- Steps\n\n", "  Some words.\n\n"],
  ["one fence in a quoted list", "> 1. Run\n>    ```py\n", ">    print(1)\n"],
] as const) {
  test(`the work for a chunk does not grow with ${kind}`, () => {
    const text = opening + unit.repeat(500);
    const stream = new MarkdownStream(TEX);
    for (let end = 0; end < text.length; end += 7) {
      stream.update(text.slice(0, end), false);
      assert.ok(stream.backlog < 350, `${stream.backlog} characters at ${end}`);
    }
  });
}

const wordsOf = (tree: Tree): string =>
  typeof tree === "string" ? tree : tree.children.map(wordsOf).join("");

for (const [opening, unit] of [
  ["", "A **line** here.\n"],
  ["", "One *sentence*. "],
  ["", "endless words "],
  ["", "这是一句话。"],
  ["", "没有标点的文字"],
  ["", "> A quoted line.\n"],
  ["- One\n- ", "An item's sentence. "],
  ["```json\n", '{"minified":1},'],
] as const) {
  test(`an endless run of ${JSON.stringify(unit)} is cut while it grows, and whole at its end`, () => {
    const text = `# Title\n\n${opening}${unit.repeat(1000)}\n\n- End`;
    const stream = new MarkdownStream(TEX);
    for (let end = 0; end < text.length; end += 47) {
      stream.update(text.slice(0, end), false);
      assert.ok(stream.backlog < 4900, `${stream.backlog} characters at ${end}`);
    }
    const letters = (trees: Tree[]) => trees.map(wordsOf).join("").replaceAll(/[ *>]/g, "");
    assert.equal(letters(stream.update(text, false)), letters(atOnce(text)));
    assert.deepEqual(stream.update(text, true), atOnce(text));
  });
}
