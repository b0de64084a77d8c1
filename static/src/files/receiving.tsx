/** Files that come by drop or paste. */

import { useSignal } from "@preact/signals";
import { Paperclip } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { t } from "../core/i18n";
import { toast } from "../core/toasts";
import { Icon } from "../ui/widgets/Icon";
import type { Tray } from "./trays";

const LONG_PASTE = 4000;

/** Attaches the files of a paste, and says whether there were any. */
export function pasteFiles(event: ClipboardEvent, tray: Tray): boolean {
  const { files, types } = event.clipboardData ?? new DataTransfer();
  // Word and Excel put a picture of the copied text beside it.
  const isRichText = types.includes("text/plain") && types.includes("text/html");
  if (files.length === 0 || isRichText) return false;
  event.preventDefault();
  tray.attach([...files]);
  return true;
}

/** A long paste stays text, unless the person takes the offer. */
export function usePaste(tray: Tray, text: string, setText: (text: string) => void) {
  const pasted = useSignal("");
  const onPaste = (event: ClipboardEvent) => {
    if (pasteFiles(event, tray)) return;
    // As a text box stores it.
    const plain = event.clipboardData?.getData("text/plain").replace(/\r\n?/g, "\n") ?? "";
    if (plain.length >= LONG_PASTE) pasted.value = plain;
  };
  const makeFile = (event: Event) => {
    tray.attach([new File([pasted.value], `${t("Pasted text")}.txt`)]);
    setText(text.replace(pasted.value, ""));
    pasted.value = "";
    (event.currentTarget as HTMLElement).closest("form")?.querySelector("textarea")?.focus();
  };
  const offer = pasted.value && text.includes(pasted.value) && (
    <div class="tray">
      <button type="button" class="button small" onClick={makeFile}>
        <Icon icon={Paperclip} />
        {t("Attach the pasted text as a file")}
      </button>
    </div>
  );
  return { onPaste, offer };
}

/** Takes a drop anywhere on the page, while the composer that holds it can be seen. */
export function DropZone({ tray }: { tray: Tray }) {
  const isOver = useSignal(false);
  const anchor = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const onDrag = (event: DragEvent) => {
      const isOurs =
        event.dataTransfer?.types.includes("Files") &&
        !event.defaultPrevented &&
        anchor.current?.offsetParent &&
        !document.querySelector("dialog[open]");
      isOver.value = !!isOurs && event.type === "dragover";
      if (!isOurs || event.type === "dragleave") return;
      event.preventDefault();
      if (event.type === "drop") tray.attach(filesIn(event.dataTransfer as DataTransfer));
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    for (const type of types) addEventListener(type, onDrag);
    return () => {
      for (const type of types) removeEventListener(type, onDrag);
    };
  }, [tray]);
  return <div ref={anchor}>{isOver.value && <p class="drop-zone">{t("Drop to attach")}</p>}</div>;
}

function filesIn({ items }: DataTransfer): File[] {
  return [...items].flatMap((item) => {
    if (!item.webkitGetAsEntry()?.isDirectory) return item.getAsFile() ?? [];
    toast(t("A folder cannot be attached. Drop the files that are in it."));
    return [];
  });
}
