/** A message's files. The page that a link opens uses this too, so it knows of no user. */

import { FileText } from "lucide";
import type { ComponentChildren } from "preact";
import { language, t } from "../core/i18n";
import type { FilePart } from "../core/types";
import { useFlag } from "../ui/widgets/flag";
import { Icon } from "../ui/widgets/Icon";
import { Dialog } from "../ui/widgets/Modal";

export interface Addresses {
  image(file: FilePart): string;
  /** Absent where the original may not be had. */
  original?(file: FilePart): string;
}

export const isImage = (file: FilePart) => file.media_type.startsWith("image/");

export function formatSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  const [amount, unit] = bytes < 999_500 ? [bytes / 1e3, "kB"] : [bytes / 1e6, "MB"];
  return `${amount.toLocaleString(language, { maximumFractionDigits: amount < 10 ? 1 : 0 })} ${unit}`;
}

export function Caption({ name, children }: { name: string; children: ComponentChildren }) {
  return (
    <span class="two-lines">
      <span class="truncate" title={name} dir="auto">
        {name}
      </span>
      <span class="hint">{children}</span>
    </span>
  );
}

export function FileView({ file, at }: { file: FilePart; at: Addresses }) {
  const broken = useFlag();
  const enlarged = useFlag();
  if (!isImage(file) || broken.isOn) return <Chip file={file} href={at.original?.(file)} />;
  const { name, width, height } = file;
  return (
    <>
      <button type="button" class="file-image" title={name} onClick={enlarged.on}>
        <img
          src={at.image(file)}
          alt={name}
          width={width ?? undefined}
          height={height ?? undefined}
          onError={broken.on}
        />
      </button>
      {enlarged.isOn && (
        <Dialog label={name} class="image-dialog" onClose={enlarged.off}>
          <div class="dialog-body stack">
            <img src={at.image(file)} alt={name} />
            {at.original && (
              <a class="button" href={at.original(file)} download>
                {t("Download the original ({size})", { size: formatSize(file.size) })}
              </a>
            )}
          </div>
        </Dialog>
      )}
    </>
  );
}

function Chip({ file, href }: { file: FilePart; href?: string }) {
  const face = (
    <>
      <Icon icon={FileText} />
      <Caption name={file.name}>{formatSize(file.size)}</Caption>
    </>
  );
  if (!href) return <span class="file-chip">{face}</span>;
  return (
    <a class="file-chip" href={href} download>
      {face}
    </a>
  );
}

export function FileList({ parts, at }: { parts: { type: string }[]; at: Addresses }) {
  const files = parts.filter((part): part is FilePart => part.type === "file");
  if (files.length === 0) return null;
  return (
    <ul class="files" aria-label={t("Attachments")}>
      {files.map((file, index) => (
        <li key={index}>
          <FileView file={file} at={at} />
        </li>
      ))}
    </ul>
  );
}
