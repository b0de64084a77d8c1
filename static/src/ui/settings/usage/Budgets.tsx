import { t } from "../../../core/i18n";
import { useList } from "../../widgets/loading";
import { Problem } from "../../widgets/Notice";
import { COST, TOKENS } from "./totals";

interface Budget {
  id: number;
  subject: string | null;
  is_per_person: boolean;
  unit: "money" | "tokens";
  period: "day" | "month";
  limit: number;
  spent: number | null;
  renews_on: string;
}

export function Budgets({ path }: { path: string }) {
  const { items, error, reload } = useList<Budget>(path);
  return (
    <>
      <Problem text={error} retry={reload} />
      {!!items?.length && (
        <ul class="budgets" aria-label={t("Budgets")}>
          {items.map((budget) => (
            <BudgetRow key={budget.id} budget={budget} />
          ))}
        </ul>
      )}
    </>
  );
}

function BudgetRow({ budget }: { budget: Budget }) {
  const { subject, unit, period, limit, spent, renews_on } = budget;
  const { format } = unit === "money" ? COST : TOKENS;
  const values = { whom: subject ?? t("Everyone"), limit: format(limit) };
  const title =
    period === "day" ? t("{whom}: {limit} a day", values) : t("{whom}: {limit} a month", values);
  const facts = [
    spent !== null && t("{amount} used", { amount: format(spent) }),
    budget.is_per_person && t("For each person"),
    t("Renews on {day} (UTC)", { day: renews_on }),
  ];
  return (
    <li>
      <strong>{title}</strong>
      {spent !== null && (
        <progress
          class={spent >= limit ? "spent" : ""}
          aria-label={title}
          max={1}
          value={limit ? spent / limit : 1}
        />
      )}
      <span class="hint">{facts.filter(Boolean).join(" · ")}</span>
    </li>
  );
}
