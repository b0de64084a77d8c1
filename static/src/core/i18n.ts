/** Words in the user's language. The first arguments are literal, for `make messages` to find. */

import type { ComponentChild } from "preact";

type Values = Record<string, string | number>;

/** For dates and numbers. The server chooses it. */
export const language = globalThis.document?.documentElement.lang || "en";

// Set by the script that templates/catalog.html loads before the page's own. English has none.
const catalog =
  (globalThis as { translations?: Record<string, string | string[]> }).translations ?? {};

const PLACEHOLDER = /\{(\w+)\}/g;

const filled = (text: string, values: Values) =>
  text.replace(PLACEHOLDER, (whole, name) => String(values[name] ?? whole));

export function t(text: string, values: Values = {}): string {
  return filled([catalog[text]].flat()[0] ?? text, values);
}

/** As `t`, for a text that depends on `{count}`. */
export function tn(one: string, many: string, count: number, values: Values = {}): string {
  const forms = catalog[one] ?? [one, many];
  const text = (count !== 1 && forms[1]) || forms[0] || many;
  return filled(text, { count: count.toLocaleString(language), ...values });
}

/** As `t`, for a sentence with elements in it. */
export function tx(text: string, values: Record<string, ComponentChild>): ComponentChild[] {
  return t(text)
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 ? values[piece] : piece));
}
