import { useSignal } from "@preact/signals";
import { Info, Plus } from "lucide";
import { boot } from "../../../core/boot";
import { t } from "../../../core/i18n";
import { Icon } from "../../widgets/Icon";
import { Problem, RetryButton } from "../../widgets/Problem";
import { ExtensionRow } from "./ExtensionRow";
import { Install } from "./Install";
import { useInstalled } from "./installed";

const POLICIES = {
  allow: t("What you install is for you alone, and runs in a sandbox."),
  review: t("What you install is for you alone, and runs once an admin has reviewed it."),
  off: t("On this server, only an admin can install extensions."),
};

const inSafeMode = new URLSearchParams(location.search).get("safe") === "1";

export function Extensions() {
  const { items, error, reload } = useInstalled();
  const installing = useSignal(false);
  const show = (on: boolean) => () => {
    installing.value = on;
  };
  const byName = items?.toSorted((a, b) => a.manifest.name.localeCompare(b.manifest.name));
  return (
    <>
      {inSafeMode && (
        <div class="notice">
          <Icon icon={Info} />
          <p>{t("This tab is in safe mode, so no extension runs in it.")}</p>
        </div>
      )}
      <div class="row extensions-intro">
        <p class="hint">{POLICIES[boot.user_installs]}</p>
        {boot.user_installs !== "off" && (
          <button type="button" class="button" onClick={show(true)}>
            <Icon icon={Plus} />
            {t("Install…")}
          </button>
        )}
      </div>
      <Problem text={error}>
        <RetryButton onClick={reload} />
      </Problem>
      <ul class="rows extensions" aria-label={t("Extensions")}>
        {byName?.map((extension) => (
          <ExtensionRow key={extension.key} extension={extension} reload={reload} />
        ))}
      </ul>
      {installing.value && <Install onInstalled={reload} onClose={show(false)} />}
    </>
  );
}
