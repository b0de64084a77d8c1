import { useSignal } from "@preact/signals";
import { RefreshCw, Settings2 } from "lucide";
import { reloadModels } from "../../../chat/models";
import { api } from "../../../core/api";
import { boot } from "../../../core/boot";
import { t, tn } from "../../../core/i18n";
import { useAction } from "../../widgets/actions";
import { useFlag } from "../../widgets/flag";
import { IconButton, Spinner } from "../../widgets/Icon";
import { useList } from "../../widgets/loading";
import { Dialog, RemoveButton } from "../../widgets/Modal";
import { Problem } from "../../widgets/Notice";
import { AccountUsage } from "./AccountUsage";
import { KeySources } from "./KeySources";
import { Keys } from "./Keys";
import { KindOptions } from "./KindOptions";
import { ModelNames } from "./ModelNames";
import { ProviderForm } from "./ProviderForm";
import type { Option, Preset, Provider, ProviderProps } from "./types";

export function Providers() {
  const { items, error, reload } = useList<Provider>("/admin/providers");
  const reloadAll = () => Promise.all([reload(), reloadModels()]);
  return (
    <>
      <Problem text={error} retry={reload} />
      <ul class="rows" aria-label={t("Providers")}>
        {items?.map((provider) => (
          <ProviderRow key={provider.id} provider={provider} onChange={reloadAll} />
        ))}
      </ul>
      <h3>{t("Add a provider")}</h3>
      <ProviderForm onAdded={reload} />
    </>
  );
}

function ProviderRow({ provider, onChange }: ProviderProps) {
  const { id, name, base_url, models, keys } = provider;
  const managing = useFlag();
  const refresh = useAction(() => api("POST", `/admin/providers/${id}/refresh`, {}).then(onChange));
  const remove = () => api("DELETE", `/admin/providers/${id}`).then(onChange);
  const out = keys.filter(({ state }) => state).length;
  const facts = [
    tn("{count} model", "{count} models", models.length),
    keys.length > 1 && tn("{count} key", "{count} keys", keys.length),
    out > 0 && tn("{count} key out of use", "{count} keys out of use", out),
    base_url,
  ];
  return (
    <li>
      <div class="row">
        <span class="two-lines">
          <strong class="truncate">{name}</strong>
          <span class="hint truncate">{facts.filter(Boolean).join(" · ")}</span>
        </span>
        {refresh.busy && <Spinner label={t("Refreshing")} />}
        <IconButton
          icon={Settings2}
          label={t("Keys and models of {name}", { name })}
          onClick={managing.on}
        />
        <IconButton icon={RefreshCw} label={t("Refresh {name}", { name })} onClick={refresh.run} />
        <RemoveButton
          label={t("Remove {name}", { name })}
          question={t("Remove this provider?")}
          verb={t("Remove")}
          action={remove}
        >
          {t("Nobody will be able to use the models of “{name}”. Their chats stay.", { name })}
        </RemoveButton>
      </div>
      <Problem text={refresh.error} />
      {managing.isOn && (
        <Dialog label={name} class="roomy" keepOpen onClose={managing.off}>
          <ProviderDetails provider={provider} onChange={onChange} />
        </Dialog>
      )}
    </li>
  );
}

function ProviderDetails({ provider, onChange }: ProviderProps) {
  const allowed = useSignal(provider.allowed_models);
  const save = useAction(() =>
    api("PATCH", `/admin/providers/${provider.id}`, {
      allowed_models: allowed.value.replace(/[\s,]+$/, ""),
    }).then(onChange),
  );
  const presets = useList<Preset>("/admin/provider-presets").items;
  const preset = presets?.find(({ kind }) => kind === provider.kind);
  const counts = { offered: provider.models.length, all: provider.listed.length };
  return (
    <div class="dialog-body stack">
      <h3>{t("Keys")}</h3>
      <p class="hint">{t("Each is used until it is limited or refused, and then the next.")}</p>
      <Keys provider={provider} onChange={onChange} />
      {preset && <OfItsKind provider={provider} onChange={onChange} preset={preset} />}
      <h3>{t("Models")}</h3>
      <form class="stack" onSubmit={save.run}>
        <ModelNames
          label={t("Offer only these")}
          hint={t("With commas between them, and * for anything. Leave it empty for all.")}
          names={allowed}
          known={provider.listed}
        />
        <Problem text={save.error} />
        <div class="row">
          <span class="hint two-lines" role="status">
            {t("{offered} of {all} on offer.", counts)}
          </span>
          <button type="submit" class="button">
            {t("Save list")}
          </button>
        </div>
      </form>
      <a href={`${boot.base}/admin/chat/providermodel/?provider__id__exact=${provider.id}`}>
        {t("Set fallbacks, prices and groups in the admin")}
      </a>
    </div>
  );
}

function OfItsKind({ provider, onChange, preset }: ProviderProps & { preset: Preset }) {
  return (
    <>
      <KeySources
        preset={preset}
        target={() => ({ provider_id: provider.id })}
        importKey={() => api("POST", `/admin/providers/${provider.id}/keys`, { import_key: true })}
        onDone={onChange}
      />
      {preset.reports_usage && (
        <>
          <h3>{t("Account usage")}</h3>
          <AccountUsage key={provider.keys.map(({ id }) => id).join()} provider={provider} />
        </>
      )}
      {preset.options?.length ? (
        <OptionsForm provider={provider} onChange={onChange} options={preset.options} />
      ) : null}
    </>
  );
}

function OptionsForm({ provider, onChange, options }: ProviderProps & { options: Option[] }) {
  const values = useSignal(provider.options);
  const saved = useSignal<unknown>(null);
  const save = useAction(async () => {
    const chosen = values.value;
    await api("PATCH", `/admin/providers/${provider.id}`, { options: chosen }).then(onChange);
    saved.value = chosen;
  });
  return (
    <form class="stack" onSubmit={save.run}>
      <h3>{t("Options")}</h3>
      <KindOptions options={options} values={values} />
      <Problem text={save.error} />
      <div class="row">
        <span class="hint two-lines" role="status">
          {saved.value === values.value && t("Saved.")}
        </span>
        <button type="submit" class="button">
          {t("Save options")}
        </button>
      </div>
    </form>
  );
}
