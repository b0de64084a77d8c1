import { useSignal } from "@preact/signals";
import { boot } from "../../../core/boot";
import { language, t, tn } from "../../../core/i18n";
import { bind } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { Spinner } from "../../widgets/Icon";
import { useLoaded } from "../../widgets/loading";
import { Problem } from "../../widgets/Notice";
import { Budgets } from "./Budgets";
import { Chart } from "./Chart";
import { COST, MEASURES, type Measure, type Report, TOKENS, type Total } from "./totals";

const DAY_MS = 86_400_000;
const MAX_ROWS = 15;
const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

export function Usage() {
  const isAdmin = boot.user.role === "admin";
  const scope = useSignal("");
  const first = useSignal(dayOf(Date.now() - 29 * DAY_MS));
  const query = `?first=${first.value}`;
  const periods = [7, 30, 90, 365].map((count) => ({
    label: t("Last {count} days", { count }),
    from: dayOf(Date.now() - (count - 1) * DAY_MS),
  }));
  return (
    <>
      <div class="inline-form usage-choices">
        {isAdmin && (
          <Field label={t("Whose")}>
            {(control) => (
              <select {...control} {...bind(scope)}>
                <option value="">{t("Mine")}</option>
                <option value="/admin">{t("Everyone's")}</option>
              </select>
            )}
          </Field>
        )}
        <Field label={t("Period")}>
          {(control) => (
            <select {...control} {...bind(first)}>
              {periods.map(({ label, from }) => (
                <option key={from} value={from}>
                  {label}
                </option>
              ))}
            </select>
          )}
        </Field>
        <a class="button" download href={`${boot.base}/api/v1${scope.value}/usage.csv${query}`}>
          {t("Download CSV")}
        </a>
      </div>
      <Budgets key={scope.value} path={`${scope.value}/budgets`} />
      {scope.value && (
        <a href={`${boot.base}/admin/chat/budget/`}>{t("Set budgets in the admin")}</a>
      )}
      <Figures
        key={scope.value + query}
        path={`${scope.value}/usage${query}`}
        ofEveryone={!!scope.value}
      />
    </>
  );
}

function Figures({ path, ofEveryone }: { path: string; ofEveryone: boolean }) {
  const { found, error, reload } = useLoaded<Report>(path);
  const chosen = useSignal<Measure | null>(null);
  if (error) return <Problem text={error} retry={reload} />;
  if (!found) return <Spinner label={t("Loading")} />;
  const { total, days, models, users, tokens } = found;
  if (total.requests === 0) return <p class="hint">{t("No model was asked in this period.")}</p>;
  const measure = chosen.value ?? (total.cost > 0 ? COST : TOKENS);
  return (
    <>
      <div class="measures">
        {MEASURES.map((each) => (
          <button
            key={each.label}
            type="button"
            aria-pressed={each === measure}
            onClick={() => {
              chosen.value = each;
            }}
          >
            <span class="hint">{each.label}</span>
            <strong>
              {each === COST ? COST.format(total.cost) : each.of(total).toLocaleString(language)}
            </strong>
          </button>
        ))}
      </div>
      <Chart days={days} measure={measure} />
      <Caveats total={total} />
      <Ranking label={t("By model")} rows={models} measure={measure} />
      {ofEveryone && <Ranking label={t("By user")} rows={users} measure={measure} />}
      <Ranking label={t("By API token")} rows={tokens} measure={measure} />
    </>
  );
}

function Caveats({ total: { unpriced, estimated } }: { total: Total }) {
  const caveats = [
    unpriced > 0 &&
      tn("{count} request has no known price.", "{count} requests have no known price.", unpriced),
    estimated > 0 &&
      tn(
        "{count} was not counted by its provider, and is estimated.",
        "{count} were not counted by their provider, and are estimated.",
        estimated,
      ),
    t("Days are in UTC."),
  ];
  return <p class="hint">{caveats.filter(Boolean).join(" ")}</p>;
}

function Ranking({ label, rows, measure }: { label: string; rows: Total[]; measure: Measure }) {
  const ranked = rows.toSorted((a, b) => measure.of(b) - measure.of(a));
  if (!ranked[0]) return null;
  const highest = measure.of(ranked[0]) || 1;
  const more = ranked.length - MAX_ROWS;
  return (
    <table class="ranking">
      <caption>{label}</caption>
      <tbody>
        {ranked.slice(0, MAX_ROWS).map((row, index) => (
          <tr key={index} style={{ "--share": `${(100 * measure.of(row)) / highest}%` }}>
            <th scope="row">{row.name || t("A deleted account")}</th>
            <td>
              {measure === COST && row.unpriced === row.requests
                ? t("No price")
                : measure.format(measure.of(row))}
            </td>
          </tr>
        ))}
        {more > 0 && (
          <tr>
            <td class="hint" colSpan={2}>
              {t("{count} more are in the CSV.", { count: more })}
            </td>
          </tr>
        )}
      </tbody>
    </table>
  );
}
