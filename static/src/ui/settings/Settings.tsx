import type { FunctionComponent } from "preact";
import { boot } from "../../core/boot";
import { t } from "../../core/i18n";
import { SharedLinks } from "../../sharing/Links";
import { type SettingsTab, settingsTab } from "../state";
import { Dialog } from "../widgets/Modal";
import { YourData } from "./data/YourData";
import { Extensions } from "./extensions/Extensions";
import { General } from "./General";
import { Personas } from "./personas/Personas";
import { Providers } from "./providers/Providers";
import { Tokens } from "./Tokens";
import { Usage } from "./usage/Usage";

const TABS: { id: SettingsTab; label: string; Panel: FunctionComponent; admins?: true }[] = [
  { id: "general", label: "General", Panel: General },
  { id: "personas", label: t("Personas"), Panel: Personas },
  { id: "usage", label: t("Usage"), Panel: Usage },
  { id: "extensions", label: "Extensions", Panel: Extensions },
  { id: "tokens", label: "API tokens", Panel: Tokens },
  { id: "links", label: t("Shared links"), Panel: SharedLinks },
  { id: "data", label: t("Your data"), Panel: YourData },
  { id: "providers", label: "Providers", Panel: Providers, admins: true },
];

const show = (tab: SettingsTab | null) => () => {
  settingsTab.value = tab;
};

export function Settings({ tab }: { tab: SettingsTab }) {
  const tabs = TABS.filter(({ admins }) => !admins || boot.user.role === "admin");
  const Panel = tabs.find(({ id }) => id === tab)?.Panel ?? General;
  return (
    <Dialog
      label="Settings"
      class="roomy settings"
      keepOpen={tab !== "general"}
      onClose={show(null)}
    >
      <nav class="tabs" aria-label="Sections">
        {tabs.map(({ id, label }) => (
          <button
            key={id}
            type="button"
            aria-current={id === tab}
            autofocus={id === tab}
            onClick={show(id)}
          >
            {label}
          </button>
        ))}
      </nav>
      <div class="dialog-body stack">
        <Panel />
      </div>
    </Dialog>
  );
}
