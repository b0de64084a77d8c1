/** The transcript holds only what is near the screen, so a whole chat is printed from here. */

import { useSignal } from "@preact/signals";
import { Printer, X } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { fetchPage } from "../core/api";
import { t } from "../core/i18n";
import { type Theme, theme } from "../core/theme";
import type { Message, Page } from "../core/types";
import { ownFiles } from "../files/addresses";
import { useAction } from "../ui/widgets/actions";
import { Icon, IconButton, Spinner } from "../ui/widgets/Icon";
import { Modal } from "../ui/widgets/Modal";
import { Problem } from "../ui/widgets/Notice";
import { Reading } from "./Reading";

const saysSomething = ({ content, parts }: Message) =>
  !!content || parts.some(({ type }) => type === "file");

/** Paper is white, and a diagram takes its colours from the theme. Returns the way back. */
function lighten(): () => void {
  const chosen = theme.peek();
  const show = (shown: Theme) => {
    theme.value = shown;
    document.documentElement.dataset.theme = shown;
  };
  show("light");
  return () => show(chosen);
}

export function PrintView(props: { chat: string; title: string; onClose(): void }) {
  const { chat, title, onClose } = props;
  // The newest page first, as they arrive.
  const pages = useSignal<Message[][]>([]);
  const isWhole = useSignal(false);
  const isOpen = useRef(true);
  const load = useAction(async () => {
    pages.value = [];
    let cursor: string | null = null;
    do {
      const page: Page<Message> = await fetchPage(`/conversations/${chat}/messages`, 250, cursor);
      pages.value = [...pages.value, page.results.filter(saysSomething)];
      cursor = page.next_cursor;
    } while (cursor && isOpen.current);
    isWhole.value = true;
  });
  useEffect(lighten, []);
  useEffect(() => {
    void load.run();
    return () => {
      isOpen.current = false;
    };
  }, []);

  const printNow = () => {
    if (!isWhole.value) return;
    // The browser names the PDF after the page.
    const before = document.title;
    document.title = title;
    addEventListener("afterprint", () => (document.title = before), { once: true });
    print();
  };
  return (
    <Modal label={t("Print preview")} class="print-view" keepOpen onClose={onClose}>
      <div class="print-bar">
        {load.busy && <Spinner label={t("Loading")} />}
        <button
          type="button"
          class="button primary"
          autofocus
          aria-disabled={!isWhole.value}
          onClick={printNow}
        >
          <Icon icon={Printer} />
          {t("Print or save as PDF")}
        </button>
        <IconButton icon={X} label={t("Close")} onClick={onClose} />
      </div>
      <div class="column reading">
        <header>
          <h1 dir="auto">{title}</h1>
        </header>
        <Problem text={load.error} retry={load.run} />
        {pages.value
          .map((messages, index) => <Reading key={index} messages={messages} at={ownFiles} />)
          .reverse()}
      </div>
    </Modal>
  );
}
