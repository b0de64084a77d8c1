import { language, t } from "../../../core/i18n";
import { formatMoment } from "../../format";
import { Spinner } from "../../widgets/Icon";
import { useList } from "../../widgets/loading";
import { Problem } from "../../widgets/Notice";
import type { Provider } from "./types";

type Figure = number | null;

interface Limit {
  name: string;
  used: Figure;
  cap: Figure;
  is_exceeded: boolean;
  resets_at: string | null;
}

interface Usage {
  name: string;
  plan: string | null;
  credits_left: Figure;
  extra_credits: Figure;
  windows: Limit[];
  requests: Figure;
  cost: Figure;
}

interface Account {
  key_id: number;
  label: string;
  usage: Usage | null;
  error: { message: string } | null;
}

const figure = (number: Figure) =>
  number?.toLocaleString(language, { maximumFractionDigits: 2 }) ?? "?";

export function AccountUsage({ provider }: { provider: Provider }) {
  const { items, error, reload } = useList<Account>(`/provider-accounts/${provider.id}`);
  return (
    <>
      <Problem text={error} retry={reload} />
      {!items && !error && <Spinner label={t("Loading")} />}
      <ul class="rows" aria-label={t("Account usage")}>
        {items?.map(({ key_id, label, usage, error }) => (
          <li key={key_id} class="account-usage">
            <strong>{[label, usage?.name, usage?.plan].filter(Boolean).join(" · ")}</strong>
            {usage ? <Figures usage={usage} /> : <span class="hint setback">{error?.message}</span>}
          </li>
        ))}
      </ul>
    </>
  );
}

function Figures({ usage }: { usage: Usage }) {
  return (
    <>
      <span class="hint">
        {t("Credits left: {monthly}, and {extra} extra. Requests: {requests}. Cost: {cost}.", {
          monthly: figure(usage.credits_left),
          extra: figure(usage.extra_credits),
          requests: figure(usage.requests),
          cost: `$${figure(usage.cost)}`,
        })}
      </span>
      {usage.windows.map((limit) => (
        <span key={limit.name} class={limit.is_exceeded ? "hint setback" : "hint"}>
          {describe(limit)}
        </span>
      ))}
    </>
  );
}

function describe({ name, used, cap, resets_at }: Limit): string {
  const figures = { used: figure(used), cap: figure(cap) };
  const share =
    name === "weekly"
      ? t("This week: {used} of {cap}.", figures)
      : t("These five hours: {used} of {cap}.", figures);
  if (!resets_at) return share;
  return `${share} ${t("Starts afresh at {time}.", { time: formatMoment(resets_at) })}`;
}
