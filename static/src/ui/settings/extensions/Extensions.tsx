import { Plus } from "lucide";
import { boot } from "../../../core/boot";
import { t } from "../../../core/i18n";
import { isSafeMode } from "../../../core/router";
import { useFlag } from "../../widgets/flag";
import { Icon } from "../../widgets/Icon";
import { Notice, Problem } from "../../widgets/Notice";
import { ExtensionRow } from "./ExtensionRow";
import { Install } from "./Install";
import { useInstalled } from "./installed";

const POLICIES = {
  allow: t("What you install is for you alone, and runs in a sandbox."),
  review: t("What you install is for you alone, and runs once an admin has reviewed it."),
  off: t("On this server, only an admin can install extensions."),
};

export function Extensions() {
  const { items, error, reload } = useInstalled();
  const installing = useFlag();
  const byName = items?.toSorted((a, b) => a.manifest.name.localeCompare(b.manifest.name));
  return (
    <>
      {isSafeMode && <Notice text={t("This tab is in safe mode, so no extension runs in it.")} />}
      <div class="row extensions-intro">
        <p class="hint">{POLICIES[boot.user_installs]}</p>
        {boot.user_installs !== "off" && (
          <button type="button" class="button" onClick={installing.on}>
            <Icon icon={Plus} />
            {t("Install…")}
          </button>
        )}
      </div>
      <Problem text={error} retry={reload} />
      <ul class="rows extensions" aria-label={t("Extensions")}>
        {byName?.map((extension) => (
          <ExtensionRow key={extension.key} extension={extension} reload={reload} />
        ))}
      </ul>
      {installing.isOn && <Install onInstalled={reload} onClose={installing.off} />}
    </>
  );
}
