import { useSignal } from "@preact/signals";
import { language, t } from "../../../core/i18n";
import { describe, type Measure, type Total } from "./totals";

const dayName = (day: string) =>
  new Date(day).toLocaleDateString(language, {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
  });

/** A bar for each day. It is a slider too, so that keys and screen readers reach every figure. */
export function Chart({ days, measure }: { days: Total[]; measure: Measure }) {
  const pointed = useSignal(Number.POSITIVE_INFINITY);
  const index = Math.min(pointed.value, days.length - 1);
  const [first, last, day] = [days[0], days.at(-1), days[index]];
  if (!first || !last || !day) return null;
  const highest = Math.max(...days.map(measure.of));
  const reading = `${dayName(day.name)}: ${describe(day)}`;
  const point = ({ currentTarget, clientX }: PointerEvent) => {
    const { left, width } = (currentTarget as HTMLElement).getBoundingClientRect();
    pointed.value = Math.max(0, Math.floor(((clientX - left) / width) * days.length));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: days.length }[
      event.key
    ];
    if (next === undefined) return;
    event.preventDefault();
    pointed.value = Math.max(0, next);
  };
  return (
    <figure class="chart">
      <span class="hint">{measure.format(highest)}</span>
      <div
        class="bars"
        role="slider"
        tabIndex={0}
        aria-label={t("Usage by day")}
        aria-valuemin={0}
        aria-valuemax={days.length - 1}
        aria-valuenow={index}
        aria-valuetext={reading}
        onPointerMove={point}
        onPointerDown={point}
        onKeyDown={onKeyDown}
      >
        {days.map((each) => (
          <span
            key={each.name}
            class={each === day ? "pointed" : ""}
            style={{ height: `${(100 * measure.of(each)) / (highest || 1)}%` }}
          />
        ))}
      </div>
      <div class="axis hint">
        <span>{dayName(first.name)}</span>
        <span>{dayName(last.name)}</span>
      </div>
      <figcaption>{reading}</figcaption>
    </figure>
  );
}
