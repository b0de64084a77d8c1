/** When a chat was last used, in the page's language. */

import { onFirstUse } from "../../core/first-use";
import { language, t } from "../../core/i18n";

const MINUTE_MS = 60_000;
const DAY_MS = 1440 * MINUTE_MS;

const month = onFirstUse(
  () => new Intl.DateTimeFormat(language, { month: "long", year: "numeric" }),
);

const UNITS = Object.entries({
  year: 365 * DAY_MS,
  week: 7 * DAY_MS,
  day: DAY_MS,
  hour: 60 * MINUTE_MS,
  minute: MINUTE_MS,
}).map(([unit, ms]) => ({
  ms,
  words: onFirstUse(
    () => new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "narrow" }),
  ),
}));

/** Such as "3h". */
export function ageOf(time: string, now = Date.now()): string {
  const age = now - Date.parse(time);
  const unit = UNITS.find(({ ms }) => age >= ms);
  return unit ? unit.words().format(Math.floor(age / unit.ms)) : t("now");
}

export function dateGroup(time: string, now: number): string {
  const midnight = (date: Date) => date.setHours(0, 0, 0, 0);
  const days = Math.round((midnight(new Date(now)) - midnight(new Date(time))) / DAY_MS);
  if (days <= 0) return t("Today");
  if (days === 1) return t("Yesterday");
  if (days < 7) return t("Previous 7 days");
  return days < 30 ? t("Previous 30 days") : month().format(new Date(time));
}
