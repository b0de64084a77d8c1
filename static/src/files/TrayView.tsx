import { CircleAlert, FileText, Paperclip, RotateCw, X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { selectedModel } from "../chat/models";
import { t, tn } from "../core/i18n";
import { Icon, IconButton } from "../ui/widgets/Icon";
import { ownFiles } from "./addresses";
import { Caption, formatSize, isImage } from "./FileView";
import { dismiss, type Pending, start, type Tray } from "./trays";
import type { Uploaded } from "./uploads";

/** Why these files cannot go to the chosen model. */
export function visionProblem(tray: Tray): string | null {
  const model = selectedModel.value;
  if (model?.capabilities.vision !== false || !tray.files.some(isImage)) return null;
  return t("{model} cannot see images. Choose another model, or remove them.", {
    model: model.name,
  });
}

export function AttachButton({ tray }: { tray: Tray }) {
  const input = useRef<HTMLInputElement>(null);
  const onChange = (event: Event) => {
    const picker = event.currentTarget as HTMLInputElement;
    tray.attach([...(picker.files ?? [])]);
    // Or choosing the same file again would be no change.
    picker.value = "";
    focusBoxNear(picker);
  };
  return (
    <>
      <IconButton
        icon={Paperclip}
        label={t("Attach files")}
        class="round"
        onClick={() => input.current?.click()}
      />
      <input ref={input} type="file" multiple hidden onChange={onChange} />
    </>
  );
}

function focusBoxNear(control: EventTarget | null): void {
  (control as HTMLElement).closest("form")?.querySelector("textarea")?.focus();
}

export function TrayView({ tray }: { tray: Tray }) {
  const problem = visionProblem(tray);
  const count = tray.files.length;
  return (
    <>
      <span class="visually-hidden" aria-live="polite">
        {count > 0 && tn("{count} file attached", "{count} files attached", count)}
      </span>
      {!tray.isEmpty && (
        <div class="tray">
          <ul class="files" aria-label={t("Files to send")}>
            {tray.files.map((file) => (
              <Arrived key={file.id} file={file} remove={() => tray.remove(file.id)} />
            ))}
            {tray.pending.map((entry) => (
              <OnItsWay key={entry.key} entry={entry} />
            ))}
          </ul>
          {problem && (
            <p class="file-warning" role="alert">
              {problem}
            </p>
          )}
        </div>
      )}
    </>
  );
}

function Remove({ name, remove }: { name: string; remove(): void }) {
  const onClick = (event: MouseEvent) => {
    focusBoxNear(event.currentTarget);
    remove();
  };
  return <IconButton icon={X} label={t("Remove {name}", { name })} onClick={onClick} />;
}

function Arrived({ file, remove }: { file: Uploaded; remove(): void }) {
  return (
    <li class="file-chip">
      {isImage(file) ? <img src={ownFiles.image(file)} alt="" /> : <Icon icon={FileText} />}
      <Caption name={file.name}>
        {formatSize(file.size)}
        {file.warning && (
          <span class="file-warning" role="alert">
            {file.warning}
          </span>
        )}
      </Caption>
      <Remove name={file.name} remove={remove} />
    </li>
  );
}

function OnItsWay({ entry }: { entry: Pending }) {
  const { name, size } = entry.file;
  const [error, share] = [entry.error.value, entry.progress.value];
  const chip = useRef<HTMLLIElement>(null);
  // A full tray scrolls.
  useLayoutEffect(() => void chip.current?.scrollIntoView({ block: "nearest" }), [error]);
  const uploading = t("{percent}% of {size}", {
    percent: Math.floor(share * 100),
    size: formatSize(size),
  });
  return (
    <li ref={chip} class={`file-chip ${error ? "failed" : ""}`}>
      <Icon icon={error ? CircleAlert : FileText} />
      <Caption name={name}>
        {error ? <span role="alert">{error.text}</span> : share < 1 ? uploading : t("Reading…")}
      </Caption>
      {!error && <progress aria-label={t("Uploading {name}", { name })} value={share} />}
      {error?.mayRetry && (
        <IconButton
          icon={RotateCw}
          label={t("Upload {name} again", { name })}
          onClick={() => start(entry)}
        />
      )}
      <Remove name={name} remove={() => dismiss(entry)} />
    </li>
  );
}
