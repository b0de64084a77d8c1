import { useSignal } from "@preact/signals";
import { t } from "../../core/i18n";
import type { ChatParameters, Model } from "../../core/types";
import { bind } from "../widgets/actions";
import { Field } from "../widgets/Field";

const effortNames = (): Record<string, string> => ({
  none: t("Off"),
  minimal: t("Minimal"),
  low: t("Low"),
  medium: t("Medium"),
  high: t("High"),
  xhigh: t("Very high"),
  max: t("Highest"),
});

export function parametersIn(form: HTMLFormElement): ChatParameters {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  return Object.fromEntries(
    given.map(([name, value]) => [name, name === "effort" ? value : Number(value)]),
  );
}

export function ParameterFields({ saved, model }: { saved: ChatParameters; model?: Model }) {
  const effort = useSignal(saved.effort ?? "");
  const offered = model?.capabilities.efforts ?? Object.keys(effortNames());
  const efforts = Object.entries(effortNames()).filter(
    ([id]) => offered.includes(id) || id === saved.effort,
  );
  const number = (name: keyof ChatParameters, limits: object) => (control: object) => (
    <input
      type="number"
      name={name}
      defaultValue={saved[name]?.toString()}
      placeholder={t("Default")}
      {...limits}
      {...control}
    />
  );
  return (
    <div class="parameters">
      <Field
        label={t("Reasoning effort")}
        hint={offered.length > 0 ? t("More is slower.") : t("This model has no such setting.")}
      >
        {(control) => (
          <select name="effort" disabled={efforts.length === 0} {...control} {...bind(effort)}>
            <option value="">{t("Default")}</option>
            {efforts.map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
      </Field>
      <Field label={t("Longest answer")} hint={t("In tokens, with reasoning.")}>
        {number("max_tokens", { min: 1, max: 10_000_000, step: 1 })}
      </Field>
      <Field label={t("Temperature")} hint={t("0 to 2. More is less predictable.")}>
        {number("temperature", { min: 0, max: 2, step: "any" })}
      </Field>
      <Field label={t("Top p")} hint={t("Up to 1. Less keeps to likelier words.")}>
        {number("top_p", { min: 0.001, max: 1, step: "any" })}
      </Field>
    </div>
  );
}
