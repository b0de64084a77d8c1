import { useSignal } from "@preact/signals";
import { RefreshCw, Trash2 } from "lucide";
import { reloadModels } from "../../chat/models";
import { api } from "../../core/api";
import { plural } from "../format";
import { useAction, useList } from "../widgets/actions";
import { IconButton, Spinner } from "../widgets/Icon";
import { Confirm } from "../widgets/Modal";
import { Problem, RetryButton } from "../widgets/Problem";
import { ProviderForm } from "./ProviderForm";

interface Provider {
  id: string;
  name: string;
  kind: string;
  base_url: string;
  models: unknown[];
}

export function Providers() {
  const { items, error, reload } = useList<Provider>("/admin/providers");
  return (
    <>
      <Problem text={error}>
        <RetryButton onClick={reload} />
      </Problem>
      <ul class="rows" aria-label="Providers">
        {items?.map((provider) => (
          <ProviderRow key={provider.id} provider={provider} onChange={reload} />
        ))}
      </ul>
      <h3>Add a provider</h3>
      <ProviderForm onAdded={reload} />
    </>
  );
}

function ProviderRow({ provider, onChange }: { provider: Provider; onChange(): Promise<void> }) {
  const { id, name, base_url, models } = provider;
  const removing = useSignal(false);
  const ask = (on: boolean) => () => {
    removing.value = on;
  };
  const reloadAll = () => Promise.all([onChange(), reloadModels()]);
  const refresh = useAction(() =>
    api("POST", `/admin/providers/${id}/refresh`, {}).then(reloadAll),
  );
  const remove = () => api("DELETE", `/admin/providers/${id}`).then(reloadAll);
  return (
    <li>
      <div class="row">
        <span class="two-lines">
          <strong class="truncate">{name}</strong>
          <span class="hint truncate">
            {[plural(models.length, "model"), base_url].filter(Boolean).join(" · ")}
          </span>
        </span>
        {refresh.busy && <Spinner label="Refreshing" />}
        <IconButton icon={RefreshCw} label={`Refresh ${name}`} onClick={refresh.run} />
        <IconButton icon={Trash2} label={`Remove ${name}`} onClick={ask(true)} />
      </div>
      <Problem text={refresh.error} />
      {removing.value && (
        <Confirm label="Remove this provider?" verb="Remove" action={remove} onClose={ask(false)}>
          Nobody will be able to use the models of “{name}”. Their chats stay.
        </Confirm>
      )}
    </li>
  );
}
