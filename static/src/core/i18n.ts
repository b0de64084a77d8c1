/** Words in the user's language, from the catalog that Django's JavaScript view would serve. */

type Values = Record<string, string | number>;

const catalog: Record<string, string | string[]> = JSON.parse(
  globalThis.document?.getElementById("translations")?.textContent ?? "{}",
);

const filled = (text: string, values: Values) =>
  text.replace(/\{(\w+)\}/g, (whole, name) => String(values[name] ?? whole));

export function t(text: string, values: Values = {}): string {
  return filled(String(catalog[text] ?? text), values);
}

/** As `t`, for a text that depends on `{count}`. */
export function tn(one: string, many: string, count: number, values: Values = {}): string {
  const forms = catalog[one] ?? [one, many];
  const text = (count !== 1 && forms[1]) || forms[0] || many;
  return filled(text, { count: count.toLocaleString(), ...values });
}
