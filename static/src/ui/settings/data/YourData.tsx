import { Download, Upload } from "lucide";
import { useEffect } from "preact/hooks";
import {
  hasEnded,
  importFiles,
  imports,
  reloadImports,
  uploadProblems,
} from "../../../chat/imports";
import { boot } from "../../../core/boot";
import { t } from "../../../core/i18n";
import { useAction } from "../../widgets/actions";
import { FilePicker } from "../../widgets/FilePicker";
import { useFlag } from "../../widgets/flag";
import { Icon } from "../../widgets/Icon";
import { Problem } from "../../widgets/Notice";
import { DeleteAccount } from "./DeleteAccount";
import { ImportRow } from "./ImportRow";

const POLL_MS = 700;

export function YourData() {
  const leaving = useFlag();
  return (
    <>
      <Importing />
      <h3>{t("Download your data")}</h3>
      <p class="hint">
        {t(
          "One ZIP with your chats, files, folders, personas and extension data, and no password or key. You can import it here or on another server.",
        )}
      </p>
      <div class="buttons leading">
        <a class="button" href={`${boot.base}/api/v1/me/archive`} download>
          <Icon icon={Download} />
          {t("Download everything")}
        </a>
      </div>
      <h3>{t("Delete your account")}</h3>
      <p class="hint">{t("This deletes all your data from the server, for good.")}</p>
      <div class="buttons leading">
        <button type="button" class="button" onClick={leaving.on}>
          {t("Delete account…")}
        </button>
      </div>
      {leaving.isOn && <DeleteAccount onClose={leaving.off} />}
    </>
  );
}

function Importing() {
  const refresh = useAction(reloadImports);
  const isBusy = !imports.value.every(hasEnded);
  useEffect(() => {
    void refresh.run();
    const timer = isBusy ? setInterval(() => refresh.run(), POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isBusy]);
  return (
    <>
      <h3>{t("Import chats")}</h3>
      <p class="hint">
        {t(
          "Bring the ZIP or JSON export of ChatGPT, Claude, Open WebUI, LibreChat or Switchboard. Importing again adds only what is new.",
        )}
      </p>
      <FilePicker
        icon={Upload}
        label={t("Choose an export")}
        accept=".zip,.json,.jsonl,.ndjson"
        multiple
        onChoose={importFiles}
      />
      {uploadProblems.value.map((text) => (
        <Problem key={text} text={text} />
      ))}
      <Problem text={refresh.error} retry={refresh.run} />
      <ul class="rows imports" aria-label={t("Imports")}>
        {imports.value.map((job) => (
          <ImportRow key={job.id} job={job} />
        ))}
      </ul>
    </>
  );
}
