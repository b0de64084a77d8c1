import { useSignal } from "@preact/signals";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import { isComposing } from "../../keys";
import { useAction } from "../../widgets/actions";
import { Problem } from "../../widgets/Notice";
import type { Installed, Setting, Value } from "./installed";
import { SettingField } from "./SettingField";

export const userSettings = ({ manifest }: Installed, wanted = "user") =>
  Object.entries(manifest.settings).filter(([, { scope }]) => scope === wanted);

function holdEnterWhileComposing(event: KeyboardEvent): void {
  if (event.key === "Enter" && isComposing(event)) event.preventDefault();
}

/** Only edits are held here, so a refresh updates every other field and loses no typing. */
export function SettingsForm({
  extension,
  reload,
  scope = "user",
  store = (settings) => api("POST", `/extensions/${extension.id}/settings`, { settings }),
}: {
  extension: Installed;
  scope?: Setting["scope"];
  store?(settings: object): Promise<unknown>;
  reload(): Promise<void>;
}) {
  const edits = useSignal(new Map<string, Value>());
  const saved = useSignal(false);
  const fields = userSettings(extension, scope);
  const save = useAction(async () => {
    const sent = edits.value;
    const changes = fields.flatMap(([name, { type }]) => {
      const edit = sent.get(name);
      if (edit === undefined) return [];
      if (edit === "" && (type === "number" || type === "choice")) return [[name, null]];
      return [[name, type === "number" ? Number(edit) : edit]];
    });
    await store(Object.fromEntries(changes));
    await reload();
    // What was typed during the save is still to be saved.
    edits.value = new Map([...edits.value].filter(([name, edit]) => edit !== sent.get(name)));
    saved.value = edits.value.size === 0;
  });
  const edit = (name: string) => (value: Value | undefined) => {
    const next = new Map(edits.value);
    if (value === undefined) next.delete(name);
    else next.set(name, value);
    edits.value = next;
    saved.value = false;
  };
  return (
    <form class="stack" onSubmit={save.run} onKeyDown={holdEnterWhileComposing}>
      {fields.map(([name, setting]) => (
        <SettingField
          key={name}
          setting={{ ...setting, label: setting.label || name }}
          stored={
            (setting.type === "secret" ? extension.secrets : extension.settings)[name] ?? null
          }
          edit={edits.value.get(name)}
          onEdit={edit(name)}
        />
      ))}
      <Problem text={save.error} />
      <div class="buttons">
        <span class="hint" role="status">
          {saved.value && t("Saved")}
        </span>
        <button type="submit" class="button primary" aria-disabled={save.busy}>
          {t("Save")}
        </button>
      </div>
    </form>
  );
}
