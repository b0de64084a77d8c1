import { Braces, FileText, Printer } from "lucide";
import { boot } from "../core/boot";
import { t } from "../core/i18n";
import { Caption } from "../files/FileView";
import { useFlag } from "../ui/widgets/flag";
import { Icon } from "../ui/widgets/Icon";
import { Dialog } from "../ui/widgets/Modal";
import { PrintView } from "./PrintView";

export function DownloadDialog(props: { chat: string; title: string; onClose(): void }) {
  const { chat, onClose } = props;
  const printing = useFlag();
  if (printing.isOn) return <PrintView {...props} />;
  const link = (format: string) => ({
    href: `${boot.base}/api/v1/conversations/${chat}/${format}`,
    download: true,
    // A link that has left the page is not followed.
    onClick: () => setTimeout(onClose),
  });
  return (
    <Dialog label={t("Download this chat")} onClose={onClose}>
      <div class="dialog-body stack formats">
        <a class="file-chip" autofocus {...link("markdown")}>
          <Icon icon={FileText} />
          <Caption name="Markdown">{t("The text of this branch, for notes and editors.")}</Caption>
        </a>
        <button type="button" class="file-chip" onClick={printing.on}>
          <Icon icon={Printer} />
          <Caption name="PDF">{t("This branch with its images, through printing.")}</Caption>
        </button>
        <a class="file-chip" {...link("json")}>
          <Icon icon={Braces} />
          <Caption name="JSON">
            {t("Every branch, the system prompt and up to 20 MiB of files. It imports again.")}
          </Caption>
        </a>
      </div>
    </Dialog>
  );
}
