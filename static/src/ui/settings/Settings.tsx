import { useSignal } from "@preact/signals";
import { t } from "../../core/i18n";
import { hasEveryWord } from "../format";
import { isComposing } from "../keys";
import { type SettingsTab, settingsTab } from "../state";
import { Dialog } from "../widgets/Modal";
import { General } from "./General";
import { sections } from "./sections";

const show = (tab: SettingsTab | null) => () => {
  settingsTab.value = tab;
};

export function Settings({ tab }: { tab: SettingsTab }) {
  const query = useSignal("");
  const found = sections().filter(({ label, topics }) =>
    hasEveryWord(`${label} ${topics}`, query.value),
  );
  const open = sections().find(({ id }) => id === tab);
  const Panel = open?.Panel ?? General;
  return (
    <Dialog
      label={t("Settings")}
      class="settings"
      keepOpen={tab !== "general"}
      onClose={show(null)}
    >
      <div class="settings-panes">
        <nav aria-label={t("Sections")}>
          <input
            type="search"
            aria-label={t("Search settings")}
            placeholder={t("Search settings")}
            onInput={(event) => {
              query.value = event.currentTarget.value;
            }}
            onKeyDown={(event) =>
              event.key === "Enter" && !isComposing(event) && found[0] && show(found[0].id)()
            }
          />
          <div class="sections">
            {found.map(({ id, label, topics }) => (
              <button
                key={id}
                type="button"
                aria-current={id === tab}
                autofocus={id === tab}
                onClick={show(id)}
              >
                {label}
                {query.value.trim() && <span class="hint"> {topics}</span>}
              </button>
            ))}
          </div>
          <p class="hint" role="status">
            {found.length === 0 && t("No setting matches.")}
          </p>
        </nav>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
        <div class="dialog-body stack" tabIndex={0}>
          <Panel />
        </div>
      </div>
    </Dialog>
  );
}
