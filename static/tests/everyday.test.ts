import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import * as fc from "fast-check";

const tools = new Map<string, (args: object) => number>();
runInNewContext(readFileSync("extensions/bundled/everyday/main.js", "utf8"), {
  Extensions: {
    register: ({ init }: { init(ctx: object): void }) =>
      init({ tools: { handle: tools.set.bind(tools) } }),
  },
});
const calculate = (expression: string) => tools.get("calculate")?.({ expression });

test("the calculator follows the usual precedence", () => {
  const cases = {
    "2 + 3 * 4": 14,
    "(2 + 3) * 4": 20,
    "10 - 3 - 2": 5,
    "8 / 4 / 2": 1,
    "2 ^ 3 ^ 2": 512,
    "-2 ** 2": -4,
    "1 - 2 ^ 2 * 3": -11,
    "2 ^ -1": 0.5,
    "0.1 + .2": 0.3,
    "6 × 7 ÷ 2 − 1e1": 11,
  };
  for (const [expression, value] of Object.entries(cases))
    assert.equal(calculate(expression), value, expression);
});

test("the calculator names what is wrong", () => {
  const cases = {
    "": /a number but found the end/,
    "(1 + 2": /"\)" but found the end/,
    "1,000 + 1": /found ","/,
    "sqrt(4)": /found "sqrt"/,
    "2 (3)": /found "\("/,
    "1 / (2 - 2)": /Division by zero/,
    "9 ^ 999": /too large/,
    "(-1) ^ 0.5": /not a real number/,
  };
  for (const [expression, error] of Object.entries(cases))
    assert.throws(() => calculate(expression), error);
});

test("the calculator agrees with JavaScript", () => {
  const { sum } = fc.letrec<{ sum: string }>((tie) => ({
    sum: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: -20, max: 20 }).map(String),
      tie("sum").map((inner) => `(${inner})`),
      fc.tuple(tie("sum"), fc.constantFrom("+", "-", "*"), tie("sum")).map((all) => all.join(" ")),
    ),
  }));
  fc.assert(
    fc.property(sum, (text) => calculate(text) === runInNewContext(text)),
    { seed: 1 },
  );
});
