import { onFirstUse } from "../core/first-use";
import { language, t } from "../core/i18n";
import type { Usage } from "../core/types";

const numbers = (options?: Intl.NumberFormatOptions) =>
  onFirstUse(() => new Intl.NumberFormat(language, options));

const whole = numbers();
const compact = numbers({ notation: "compact" });
const twoDigits = numbers({ maximumSignificantDigits: 2 });
const dollars = numbers({ style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" });

export const formatContext = (tokens: number) =>
  t("{size} context", { size: compact().format(tokens) });
export const formatDay = (time: string) =>
  new Date(time).toLocaleDateString(language, { dateStyle: "medium" });
export const formatMoment = (time: string) =>
  new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
export const formatDuration = (ms: number) =>
  ms < 1000 ? t("{count} ms", { count: ms }) : t("{count} s", { count: (ms / 1000).toFixed(1) });
/** With more places for what is under a cent, which must not read as nothing. */
export const formatDollars = (amount: number) =>
  amount > 0 && amount < 0.1 ? `$${twoDigits().format(amount)}` : dollars().format(amount);

/** What is unknown is left out, since it must not read as zero. */
export function formatTokens({ input_tokens, output_tokens }: Usage): string | null {
  if (input_tokens === null || output_tokens === null) return null;
  return t("{input} tokens in, {output} out", {
    input: whole().format(input_tokens),
    output: whole().format(output_tokens),
  });
}

export function hasEveryWord(text: string, typed: string): boolean {
  const lowered = text.toLowerCase();
  return typed
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lowered.includes(word));
}
