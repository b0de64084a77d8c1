import { useSignal } from "@preact/signals";
import { FileArchive } from "lucide";
import { api } from "../../../core/api";
import { t } from "../../../core/i18n";
import { bind, useAction } from "../../widgets/actions";
import { Field } from "../../widgets/Field";
import { FilePicker } from "../../widgets/FilePicker";
import { Dialog } from "../../widgets/Modal";
import { Problem } from "../../widgets/Notice";
import { byline, Claims } from "./Claims";
import type { Described } from "./installed";

interface Preview extends Described {
  added_claims: string[];
  replaces: string | null;
  needs_review: boolean;
}

type Package = { file: File } | { script: string; manifest: string };

interface Props {
  onInstalled(): Promise<void>;
  onClose(): void;
}

const CODE = { autocapitalize: "off", spellcheck: false, wrap: "off" } as const;

/** A script goes as JSON, since a form would rewrite its line endings. */
function bodyOf(source: Package, consent: boolean): object {
  if (!("file" in source)) return { ...source, consent };
  const form = new FormData();
  form.set("file", source.file);
  form.set("consent", String(consent));
  return form;
}

export function Install({ onInstalled, onClose }: Props) {
  const script = useSignal("");
  const manifest = useSignal("");
  const offer = useSignal<{ source: Package; preview: Preview } | null>(null);
  const zip = useSignal<File | undefined>(undefined);
  const check = useAction(async (submission) => {
    const file = submission ? undefined : zip.value;
    const source = file ? { file } : { script: script.value, manifest: manifest.value };
    const preview = await api<Preview>("POST", "/extension-previews", bodyOf(source, false));
    offer.value = { source, preview };
  });
  const checkZip = ([file]: File[]) => {
    zip.value = file;
    void check.run();
  };
  const withdraw = () => {
    offer.value = null;
  };
  if (offer.value) {
    const finish = () => onInstalled().then(onClose);
    return <Consent {...offer.value} onInstalled={finish} onClose={withdraw} />;
  }
  return (
    <Dialog label={t("Install an extension")} class="roomy install" keepOpen onClose={onClose}>
      <form class="dialog-body stack" onSubmit={check.run}>
        <FilePicker
          icon={FileArchive}
          label={t("Choose a zip")}
          accept=".zip"
          onChoose={checkZip}
        />
        <Field label={t("Or paste a script")}>
          {(control) => <textarea required rows={6} {...CODE} {...control} {...bind(script)} />}
        </Field>
        <Field
          label={t("Its manifest.json (optional)")}
          hint={t("Without one, the script has no permissions.")}
        >
          {(control) => <textarea rows={3} {...CODE} {...control} {...bind(manifest)} />}
        </Field>
        <Problem text={check.error} />
        <div class="buttons">
          <button type="submit" class="button primary" aria-disabled={check.busy}>
            {check.busy ? t("Checking…") : t("Continue")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function Consent(props: Props & { source: Package; preview: Preview }) {
  const { source, preview, onInstalled, onClose } = props;
  const { manifest, replaces, added_claims, needs_review } = preview;
  const install = useAction(() =>
    api("POST", "/extensions", bodyOf(source, true)).then(onInstalled),
  );
  return (
    <Dialog
      label={replaces ? t("Update this extension?") : t("Install this extension?")}
      class="roomy install"
      onClose={onClose}
    >
      <div class="dialog-body stack">
        <div class="two-lines">
          <strong>{manifest.name}</strong>
          <span class="hint">
            {byline(preview)}
            {replaces && ` · ${t("replaces {version}", { version: replaces })}`}
          </span>
        </div>
        {manifest.description && <p>{manifest.description}</p>}
        <h3>{t("This extension can access")}</h3>
        <Claims of={preview} added={replaces ? added_claims : []} />
        {needs_review && <p class="hint">{t("It will run once an admin has reviewed it.")}</p>}
        <Problem text={install.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            {t("Back")}
          </button>
          <button
            type="button"
            class="button primary"
            aria-disabled={install.busy}
            onClick={install.run}
          >
            {replaces ? t("Update") : t("Install")}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
