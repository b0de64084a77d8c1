import { useId } from "preact/hooks";
import { t } from "../../../core/i18n";
import { Field } from "../../widgets/Field";
import type { Setting, Value } from "./installed";

interface Props {
  setting: Setting;
  /** For a secret, whether there is one. */
  stored: Value;
  /** Undefined while untouched. A number is as typed, and null clears a secret. */
  edit: Value | undefined;
  onEdit(value: Value | undefined): void;
}

const typedIn = (event: Event) => (event.currentTarget as HTMLInputElement).value;

export function SettingField(props: Props) {
  const { type, label, description } = props.setting;
  if (type === "boolean") return <Checkbox {...props} />;
  const Control = type === "secret" ? Secret : Plain;
  return (
    <Field label={label} hint={description}>
      {(control) => <Control {...props} control={control} />}
    </Field>
  );
}

function Checkbox({ setting: { label, description }, stored, edit, onEdit }: Props) {
  const hint = useId();
  return (
    <div class="field checkbox">
      <label>
        <input
          type="checkbox"
          checked={Boolean(edit ?? stored)}
          aria-describedby={description ? hint : undefined}
          onInput={(event) => onEdit(event.currentTarget.checked)}
        />
        {label}
      </label>
      {description && (
        <p class="hint" id={hint}>
          {description}
        </p>
      )}
    </div>
  );
}

function Plain({ setting, stored, edit, onEdit, control }: Props & { control: object }) {
  const bound = {
    ...control,
    value: String(edit ?? stored ?? ""),
    onInput: (event: Event) => onEdit(typedIn(event)),
  };
  if (setting.type === "number") return <input type="number" step="any" {...bound} />;
  if (setting.type === "choice") {
    return (
      <select {...bound}>
        {setting.default === null && <option value="">{t("Not set")}</option>}
        {setting.choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  }
  if (setting.multiline) return <textarea rows={4} dir="auto" {...bound} />;
  return <input dir="auto" autocomplete="off" {...bound} />;
}

/** An empty box means "leave it as it is", so clearing takes a button of its own. */
function Secret({ setting, stored, edit, onEdit, control }: Props & { control: object }) {
  // A password box would drop the line breaks of a pasted key.
  const Box = (setting.multiline ? "textarea" : "input") as "input";
  const clearing = edit === null;
  const placeholder = clearing ? t("Cleared when you save") : t("Saved. Type to replace it");
  return (
    <div class={stored ? "inline-form" : ""}>
      <Box
        {...(setting.multiline ? { rows: 3 } : { type: "password" as const })}
        autocomplete={setting.multiline ? "off" : "new-password"}
        spellcheck={false}
        placeholder={stored ? placeholder : t("Not set")}
        {...control}
        value={String(edit ?? "")}
        onInput={(event) => onEdit(typedIn(event).trim() ? typedIn(event) : undefined)}
      />
      {stored && (
        <button
          type="button"
          class="button"
          aria-label={
            clearing
              ? t("Keep {label}", { label: setting.label })
              : t("Clear {label}", { label: setting.label })
          }
          onClick={() => onEdit(clearing ? undefined : null)}
        >
          {clearing ? t("Keep") : t("Clear")}
        </button>
      )}
    </div>
  );
}
