import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { fetchPage } from "../../core/api";
import { t } from "../../core/i18n";
import type { Message } from "../../core/types";
import { Highlighted } from "../widgets/Highlighted";

const MESSAGES = 2;
const CHARACTERS = 1200;
// Holding an arrow key must not ask for every chat that it passes.
const SETTLE_MS = 80;

interface Props {
  chat: string;
  title: string;
  tags?: string[];
  /** The message that it leads up to, instead of the chat's last. */
  message?: string | null;
  /** To be highlighted, spelled as in the message. */
  words?: string[];
}

/** A glimpse of a chat, as plain text. */
export function Preview({ chat, title, tags = [], message, words = [] }: Props) {
  const messages = useSignal<Message[]>([]);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    let isWanted = true;
    messages.value = [];
    const timer = setTimeout(async () => {
      const page = await fetchPage<Message>(
        `/conversations/${chat}/messages`,
        MESSAGES,
        message,
      ).catch(console.warn);
      if (isWanted && page) messages.value = page.results;
    }, SETTLE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [chat, message]);
  useLayoutEffect(() => {
    box.current?.querySelector(".said:last-child mark")?.scrollIntoView({ block: "center" });
  }, [messages.value]);
  return (
    <div ref={box} class="preview">
      <strong dir="auto">{title || t("Untitled chat")}</strong>
      {tags.length > 0 && <p class="hint">{tags.map((tag) => `#${tag}`).join(" ")}</p>}
      {messages.value.map(({ id, role, content }) => (
        <p key={id} class={`said ${role}`} dir="auto">
          <Highlighted pieces={excerpt(content, words)} />
        </p>
      ))}
    </div>
  );
}

/** The text around the first of the words, in pieces of which every second is one of them. */
function excerpt(text: string, words: string[]): string[] {
  const escaped = words.map((word) =>
    word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+"),
  );
  const pattern = words.length > 0 && new RegExp(`(${escaped.join("|")})`, "i");
  const start = pattern ? Math.max(0, text.search(pattern) - CHARACTERS / 2) : 0;
  const end = start + CHARACTERS;
  const shown = `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
  return pattern ? shown.split(pattern) : [shown];
}
