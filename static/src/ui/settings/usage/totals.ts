import { t, tn } from "../../../core/i18n";
import { formatDollars } from "../../format";

export interface Total {
  name: string;
  requests: number;
  input_tokens: number;
  output_tokens: number;
  cost: number;
  unpriced: number;
  estimated: number;
}

export interface Report {
  total: Total;
  days: Total[];
  models: Total[];
  users: Total[];
  tokens: Total[];
}

export interface Measure {
  label: string;
  of(total: Total): number;
  format(amount: number): string;
}

export const COST: Measure = { label: t("Cost"), of: ({ cost }) => cost, format: formatDollars };
export const TOKENS: Measure = {
  label: t("Tokens"),
  of: (total) => total.input_tokens + total.output_tokens,
  format: (count) => tn("{count} token", "{count} tokens", count),
};
const REQUESTS: Measure = {
  label: t("Requests"),
  of: ({ requests }) => requests,
  format: (count) => tn("{count} request", "{count} requests", count),
};
export const MEASURES = [COST, TOKENS, REQUESTS];

export const describe = (total: Total) =>
  MEASURES.map(({ of, format }) => format(of(total))).join(" · ");
