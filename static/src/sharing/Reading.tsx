/** A chat with nothing to press: what a link shows, and what is printed. */

import { useMemo } from "preact/hooks";
import { t } from "../core/i18n";
import type { Message } from "../core/types";
import { type Addresses, FileList } from "../files/FileView";
import { Markdown } from "../markdown/Markdown";
import { Bubble } from "../ui/chat/Bubble";

export type Shown = Pick<Message, "role" | "parts">;

export function Reading({ messages, at }: { messages: Shown[]; at: Addresses }) {
  // Pages that are drawn already cost nothing when another is added.
  return useMemo(
    () => (
      <>
        {messages.map((message, index) => (
          <Said key={index} message={message} at={at} />
        ))}
      </>
    ),
    [messages],
  );
}

function Said({ message: { role, parts }, at }: { message: Shown; at: Addresses }) {
  const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
  const files = <FileList parts={parts} at={at} />;
  if (role === "assistant") {
    return (
      <article class="message assistant" aria-label={t("Answer")}>
        <Markdown text={text} finished />
        {files}
      </article>
    );
  }
  return (
    <article class="message user" aria-label={t("Question")}>
      {files}
      <Bubble text={text} />
    </article>
  );
}
