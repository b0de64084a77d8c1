import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { boot } from "../../core/boot";
import { t } from "../../core/i18n";
import { type Installed, useInstalled } from "../settings/extensions/installed";
import { SettingsForm } from "../settings/extensions/SettingsForm";
import { Problem } from "../widgets/Notice";

type Values = Pick<Installed, "settings" | "secrets">;

/** The settings that an admin fills in, for an extension's set-up screen. */
export function AdminSettings(props: { id: string; onSaved(): void }) {
  if (boot.user.role === "admin") return <Form {...props} />;
  return <p class="hint">{t("Only an admin can change these settings.")}</p>;
}

function Form({ id, onSaved }: { id: string; onSaved(): void }) {
  const { items, error } = useInstalled();
  const saved = useSignal<Values | null>(null);
  const found = items?.find((each) => each.id === id);
  if (!found) return <Problem text={error} />;
  const store = async (settings: object) => {
    saved.value = await api<Values>("PUT", `/admin/extensions/${id}`, { settings });
  };
  const { settings, secrets } = saved.value ?? found;
  return (
    <SettingsForm
      extension={{ ...found, settings, secrets }}
      scope="admin"
      store={store}
      reload={async () => onSaved()}
    />
  );
}
