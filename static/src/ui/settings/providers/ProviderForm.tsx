import { useSignal } from "@preact/signals";
import { reloadModels } from "../../../chat/models";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import type { Page } from "../../../core/types";
import { bind, useAction } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { useList } from "../../widgets/loading";
import { Problem } from "../../widgets/Notice";
import { KeySources } from "./KeySources";
import { KindOptions } from "./KindOptions";
import { ModelNames, PLAIN_TEXT } from "./ModelNames";
import type { Options, Preset } from "./types";

/** For a server that has no preset of its own. */
const OTHERS: Preset[] = [
  {
    id: "",
    kind: "openai",
    label: t("Other, OpenAI-compatible"),
    hint: t("The address usually ends in /v1."),
  },
  {
    id: "",
    kind: "responses",
    label: t("Other, with the Responses API"),
    hint: t("The address usually ends in /v1."),
  },
  {
    id: "",
    kind: "anthropic",
    label: t("Other, Anthropic-compatible"),
    hint: t("Leave /v1 off the address."),
  },
].map((other) => ({ ...other, base_url: "", needs_key: false }));

export function ProviderForm({ onAdded }: { onAdded(): void }) {
  const { items, error, reload } = useList<Preset>("/admin/provider-presets");
  const chosen = useSignal("0");
  const added = useSignal(0);
  const finish = () => {
    added.value++;
    onAdded();
  };
  const presets = [...(items ?? []), ...OTHERS];
  const preset = presets[Number(chosen.value)];
  if (!items || !preset) {
    return <Problem text={error} retry={reload} />;
  }
  return (
    <div class="stack">
      <Field label={t("Provider")} hint={preset.hint}>
        {(control) => (
          <select {...control} {...bind(chosen)}>
            {presets.map(({ label }, index) => (
              <option key={label} value={index}>
                {label}
              </option>
            ))}
          </select>
        )}
      </Field>
      {/* Starts afresh for each provider, so that one's key is never sent to another. */}
      <Credentials key={`${chosen.value}:${added.value}`} preset={preset} onAdded={finish} />
    </div>
  );
}

function Credentials({ preset, onAdded }: { preset: Preset; onAdded(): void }) {
  const name = useSignal(preset.id || "custom");
  const address = useSignal(preset.base_url);
  const key = useSignal("");
  const unlisted = useSignal("");
  const allowed = useSignal("");
  const listed = useSignal<string[]>([]);
  const options = useSignal<Options>({});
  const soleUser = useSignal("");
  const entered = () => ({
    options: options.value,
    sole_user: soleUser.value,
    name: name.value.trim(),
    ...(preset.id ? { preset: preset.id } : { kind: preset.kind }),
    base_url: address.value.trim(),
    api_key: key.value.trim(),
    models: unlisted.value.split(/[\s,]+/).filter(Boolean),
    allowed_models: allowed.value.replace(/[\s,]+$/, ""),
  });
  // If this fails there are no suggestions, and adding the provider will say why.
  const suggest = useAction(async () => {
    const page = await api<Page<{ name: string }>>("POST", "/admin/provider-trials", entered());
    listed.value = page.results.map((model) => model.name);
  });
  const finish = () => reloadModels().then(onAdded);
  const add = useAction(() => api("POST", "/admin/providers", entered()).then(finish));
  return (
    <form class="stack" onSubmit={add.run}>
      <Field label={preset.needs_key ? t("API key") : t("API key (optional)")}>
        {(control) => (
          <input
            type="password"
            required={preset.needs_key}
            {...PLAIN_TEXT}
            autocomplete="new-password"
            {...control}
            {...bind(key)}
          />
        )}
      </Field>
      <KeySources
        preset={preset}
        target={entered}
        importKey={() => api("POST", "/admin/providers", { ...entered(), import_key: true })}
        onDone={finish}
      />
      {preset.asks_for_user && (
        <Field
          label={t("Only for this user")}
          hint={t("A user name. Without an API key, it is required.")}
        >
          {(control) => (
            <input required={!key.value} {...PLAIN_TEXT} {...control} {...bind(soleUser)} />
          )}
        </Field>
      )}
      <div class="field-row">
        <Field label={t("Base URL")}>
          {(control) => (
            <input inputMode="url" required {...PLAIN_TEXT} {...control} {...bind(address)} />
          )}
        </Field>
        <Field label={t("Name")}>
          {(control) => <input required {...PLAIN_TEXT} {...control} {...bind(name)} />}
        </Field>
      </div>
      {!preset.base_url && (
        <Field
          label={t("Models (optional)")}
          hint={t("Any that it does not list, with commas between.")}
        >
          {(control) => <input {...PLAIN_TEXT} {...control} {...bind(unlisted)} />}
        </Field>
      )}
      <ModelNames
        label={t("Offer only these (optional)")}
        hint={t("With commas between them, and * for anything. Leave it empty for all.")}
        names={allowed}
        known={listed.value}
        onFocus={() => listed.value.length === 0 && suggest.run()}
      />
      <KindOptions options={preset.options ?? []} values={options} />
      <div class="stack submitting">
        <Problem text={add.error} />
        <button type="submit" class="button primary" aria-disabled={add.busy}>
          {add.busy ? t("Testing…") : t("Test and add")}
        </button>
      </div>
    </form>
  );
}
