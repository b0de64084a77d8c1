import { useId } from "preact/hooks";
import { Field } from "../../widgets/Field";
import { PLAIN_TEXT } from "./ModelNames";
import type { Option, Options } from "./types";

interface Props {
  options: Option[];
  values: { value: Options };
}

/** The fields that only one kind of provider has. The server words them. */
export function KindOptions({ options, values }: Props) {
  const id = useId();
  const set = (name: string, value: string | boolean) => {
    values.value = { ...values.value, [name]: value };
  };
  return (
    <>
      {options.map(({ name, label, help, is_flag }) =>
        is_flag ? (
          <div class="field checkbox" key={name}>
            <label>
              <input
                type="checkbox"
                checked={Boolean(values.value[name])}
                aria-describedby={`${id}-${name}`}
                onChange={(event) => set(name, event.currentTarget.checked)}
              />
              {label}
            </label>
            <p class="hint" id={`${id}-${name}`}>
              {help}
            </p>
          </div>
        ) : (
          <Field key={name} label={label} hint={help}>
            {(control) => (
              <input
                {...PLAIN_TEXT}
                {...control}
                value={String(values.value[name] ?? "")}
                onInput={(event) => set(name, event.currentTarget.value)}
              />
            )}
          </Field>
        ),
      )}
    </>
  );
}
