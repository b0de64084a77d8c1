import { useSignal } from "@preact/signals";
import { Check, Copy } from "lucide";
import { t } from "../../core/i18n";
import { toast } from "../../core/toasts";
import { IconButton } from "./Icon";

/** For plain HTTP, where `navigator.clipboard` does not exist. */
function copyByCommand(text: string): boolean {
  let copied = false;
  const fill = (event: ClipboardEvent) => {
    event.preventDefault();
    event.clipboardData?.setData("text/plain", text);
    copied = true;
  };
  document.addEventListener("copy", fill);
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

export function CopyButton({ label, text }: { label: string; text(): string }) {
  const done = useSignal(false);
  const onClick = async () => {
    try {
      if (navigator.clipboard) await navigator.clipboard.writeText(text());
      else if (!copyByCommand(text())) throw new Error(t("Copying was refused."));
    } catch {
      return toast(t("The browser did not allow copying. Select the text and copy it instead."));
    }
    done.value = true;
    setTimeout(() => {
      done.value = false;
    }, 1500);
  };
  return (
    <IconButton
      icon={done.value ? Check : Copy}
      label={done.value ? t("Copied") : label}
      onClick={onClick}
    />
  );
}
