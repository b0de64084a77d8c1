import assert from "node:assert/strict";
import { test } from "node:test";
import * as fc from "fast-check";
import { allowedAttribute, allowedStyle } from "../src/extensions/mirror/allowed";

const pieces = [
  "url",
  "URL",
  "u",
  "rl",
  "image-set",
  "src",
  "var",
  "calc",
  "(",
  ")",
  "\\75",
  "/**/",
  " ",
  "'x'",
  ";",
  ":",
  "-",
  "background",
  "cursor",
  "--x",
];

test("no style that is let through can name a resource", () => {
  const values = fc.array(fc.constantFrom(...pieces), { maxLength: 12 });
  const property = fc.property(values, (parts) => {
    for (const [name, value] of allowedStyle(`background:${parts.join("")}`)) {
      assert.doesNotMatch(value, /(url|image-set|src)\(|\\|\/\*/i);
      assert.doesNotMatch(name, /^--/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test("ordinary styles are kept", () => {
  const style =
    "Color: var(--muted); width: calc((100% - 1rem) / 2); background-image: none; filter: blur(2px)";
  assert.deepEqual(allowedStyle(style), [
    ["color", "var(--muted)"],
    ["width", "calc((100% - 1rem) / 2)"],
  ]);
});

test("attributes that load, run or reach outside the extension are dropped", () => {
  for (const name of "href src srcset action formaction form popovertarget commandfor onclick autofocus is data-region".split(
    " ",
  )) {
    assert.equal(allowedAttribute("button", name, "composer", "x1-"), null, name);
  }
  assert.equal(allowedAttribute("input", "type", "password", "x1-"), null);
  assert.equal(allowedAttribute("label", "for", "composer", "x1-"), "x1-composer");
  assert.equal(allowedAttribute("div", "class", "approval card", "x1-"), "card");
});
