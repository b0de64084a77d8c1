import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { api } from "../../core/api";
import { t } from "../../core/i18n";
import { bind, useAction } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { ModelOptions } from "../widgets/ModelOptions";
import { Problem } from "../widgets/Notice";

interface Policy {
  model: string;
}

export function Titles() {
  const model = useSignal("");
  const saved = useSignal<string | null>(null);
  const isSaved = useSignal(false);
  const load = useAction(async () => {
    model.value = saved.value = (await api<Policy>("GET", "/admin/titles")).model;
  });
  const save = useAction(async () => {
    saved.value = (await api<Policy>("PUT", "/admin/titles", { model: model.value })).model;
    isSaved.value = true;
  });
  useEffect(() => void load.run(), []);
  if (saved.value === null) return <Problem text={load.error} />;
  return (
    <form class="stack" onSubmit={save.run}>
      <Field
        label={t("Model that names new chats")}
        hint={t(
          "It reads the start of each new chat, for every user who may use it, and counts towards their usage. A small, cheap model is enough.",
        )}
      >
        {(control) => (
          <select {...control} {...bind(model)}>
            <option value="">{t("None: use the first words")}</option>
            <ModelOptions saved={saved.value} />
          </select>
        )}
      </Field>
      <Problem text={save.error} />
      <div class="row">
        <p class="hint" role="status">
          {isSaved.value && saved.value === model.value && t("Saved.")}
        </p>
        <button type="submit" class="button primary">
          {t("Save")}
        </button>
      </div>
    </form>
  );
}
