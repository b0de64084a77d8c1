import { t } from "../../../core/i18n";
import { bind } from "../../widgets/actions";
import { Field } from "../../widgets/Field";

export const PLAIN_TEXT = {
  autocomplete: "off",
  autocapitalize: "off",
  spellcheck: false,
} as const;
const MAX_SUGGESTIONS = 8;

interface Props {
  label: string;
  hint: string;
  names: { value: string };
  known: string[];
  onFocus?(): void;
}

/** Names with commas between them, and suggestions for the one that is being typed. */
export function ModelNames({ label, hint, names, known, onFocus }: Props) {
  const all = names.value.split(/[\s,]+/);
  const entered = all.slice(0, -1);
  const typing = all.at(-1)?.toLowerCase().replaceAll("*", "") ?? "";
  const suggestions = known
    .filter((name) => name.toLowerCase().includes(typing) && !all.includes(name))
    .slice(0, MAX_SUGGESTIONS);
  const choose = (name: string, field: string) => {
    names.value = `${[...entered.filter(Boolean), name].join(", ")}, `;
    document.getElementById(field)?.focus();
  };
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <>
          <input {...PLAIN_TEXT} {...control} {...bind(names)} onFocus={onFocus} />
          {suggestions.length > 0 && (
            <ul class="suggestions" aria-label={t("Suggested models")}>
              {suggestions.map((name) => (
                <li key={name}>
                  <button
                    type="button"
                    class="button small"
                    onClick={() => choose(name, control.id)}
                  >
                    {name}
                  </button>
                </li>
              ))}
            </ul>
          )}
        </>
      )}
    </Field>
  );
}
