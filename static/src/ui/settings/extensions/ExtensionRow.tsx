import { ChevronRight, Clock } from "lucide";
import type { ComponentChildren } from "preact";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import { faults, restart } from "../../../extensions/loader";
import { useAction } from "../../widgets/actions";
import { Icon } from "../../widgets/Icon";
import { RemoveButton } from "../../widgets/Modal";
import { Notice, Problem, SmallButton } from "../../widgets/Notice";
import { byline, Claims } from "./Claims";
import type { Installed } from "./installed";
import { SettingsForm, userSettings } from "./SettingsForm";

interface Props {
  extension: Installed;
  reload(): Promise<void>;
}

export function ExtensionRow({ extension, reload }: Props) {
  const { id, manifest, is_enabled, is_own, is_system, notice, problem } = extension;
  const fault = faults.value[id];
  const toggle = useAction(() =>
    api("POST", `/extensions/${id}/settings`, { is_enabled: !is_enabled }).then(reload),
  );
  return (
    <li aria-label={manifest.name}>
      <div class="row">
        <span class="two-lines">
          <strong>{manifest.name}</strong>
          <span class="hint">{byline(extension)}</span>
        </span>
        {is_own && <Remove extension={extension} reload={reload} />}
        {is_system ? (
          <span class="hint">{t("On for everyone")}</span>
        ) : (
          <button
            type="button"
            class="switch"
            role="switch"
            aria-label={manifest.name}
            aria-checked={is_enabled}
            onClick={toggle.run}
          />
        )}
      </div>
      {manifest.description && <p>{manifest.description}</p>}
      <Problem text={toggle.error} />
      <Problem text={problem} />
      <Problem text={is_enabled && fault ? t("Stopped in this tab. {fault}", { fault }) : null}>
        <SmallButton label={t("Restart")} onClick={() => restart(id)} />
      </Problem>
      <Notice icon={Clock} text={notice} />
      <Section title={t("What it can do")}>
        <Claims of={extension} />
      </Section>
      {userSettings(extension).length > 0 && (
        <Section title={t("Settings")}>
          <SettingsForm extension={extension} reload={reload} />
        </Section>
      )}
    </li>
  );
}

function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details>
      <summary>
        <Icon icon={ChevronRight} />
        {title}
      </summary>
      {children}
    </details>
  );
}

function Remove({ extension: { id, manifest }, reload }: Props) {
  const remove = () => api("DELETE", `/extensions/${id}`).then(reload);
  return (
    <RemoveButton
      label={t("Remove {name}", { name: manifest.name })}
      question={t("Remove this extension?")}
      verb={t("Remove")}
      action={remove}
    >
      {t("“{name}” goes, with its settings and the data that it has stored.", {
        name: manifest.name,
      })}
    </RemoveButton>
  );
}
