import type { Usage } from "../core/types";

const whole = new Intl.NumberFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact" });

export const formatContext = (tokens: number) => `${compact.format(tokens)} context`;
export const formatDay = (time: string) =>
  new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
export const formatDuration = (ms: number) =>
  ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`;
/** With more places for what is under a cent, which must not read as nothing. */
export const formatDollars = (amount: number) =>
  amount > 0 && amount < 0.1
    ? `$${amount.toLocaleString("en", { maximumSignificantDigits: 2 })}`
    : amount.toLocaleString("en", { style: "currency", currency: "USD" });
export const plural = (count: number, noun: string) =>
  `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** What is unknown is left out, since it must not read as zero. */
export function formatTokens({ input_tokens, output_tokens }: Usage): string | null {
  if (input_tokens === null || output_tokens === null) return null;
  return `${whole.format(input_tokens)} tokens in, ${whole.format(output_tokens)} out`;
}

export function hasEveryWord(text: string, typed: string): boolean {
  const lowered = text.toLowerCase();
  return typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowered.includes(word));
}
