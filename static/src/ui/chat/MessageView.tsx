import { useComputed } from "@preact/signals";
import { useContext, useEffect, useMemo } from "preact/hooks";
import { connection } from "../../bus/socket";
import { editing } from "../../chat/branches";
import { hasEnded } from "../../chat/merge";
import type { LiveMessage } from "../../chat/messages";
import { selectedModel } from "../../chat/models";
import { sendAgain, takeBack, type Unsent } from "../../chat/outbox";
import { announceShown } from "../../chat/statements";
import { t } from "../../core/i18n";
import type { Message, Part } from "../../core/types";
import { ownFiles } from "../../files/addresses";
import { FileList } from "../../files/FileView";
import { Markdown } from "../../markdown/Markdown";
import { Injected, InPanel } from "../extensions/Region";
import { focusComposer } from "../state";
import { Problem, SmallButton } from "../widgets/Notice";
import { Bubble } from "./Bubble";
import { Ending, Queued } from "./Ending";
import { AnswerActions, QuestionActions } from "./MessageActions";
import { MessageEditor } from "./MessageEditor";
import { Reasoning } from "./Reasoning";
import { Countdown, RoutingNotes } from "./Routing";
import { Sources } from "./Sources";
import { ToolCall } from "./ToolCall";

interface Props {
  live: LiveMessage;
  last: boolean;
  /** Its place among the answers that wait for one above. */
  queued?: "next" | "later";
  versions?: string[];
  isMarked?: boolean;
}

export function MessageView({ live, isMarked, ...place }: Props) {
  const isEditing = useComputed(() => editing.value === live.id).value;
  const message = live.shown.value;
  const inPanel = useContext(InPanel);
  useEffect(
    () => (message && !inPanel ? announceShown(message) : undefined),
    [message?.status, message?.edited_at],
  );
  if (!message) return null;
  const { id, role, status } = message;
  return (
    <article
      class={`message ${role}`}
      aria-label={role === "user" ? t("You") : t("Answer")}
      aria-busy={status === "streaming"}
      data-region="message"
      data-id={id}
      data-status={status}
      data-marked={isMarked || undefined}
      tabIndex={isMarked ? -1 : undefined}
    >
      {isEditing && <MessageEditor message={message} />}
      {!isEditing && role === "user" && <Question message={message} versions={place.versions} />}
      {!isEditing && role !== "user" && <Answer message={message} {...place} />}
      <Injected region="message" messageId={id} />
    </article>
  );
}

function Question({ message, versions }: { message: Message; versions?: string[] }) {
  return (
    <>
      <FileList parts={message.parts} at={ownFiles} />
      <Bubble text={message.content} />
      <QuestionActions message={message} versions={versions} />
    </>
  );
}

export function UnsentView({ entry }: { entry: Unsent }) {
  const edit = () => {
    takeBack(entry);
    focusComposer();
  };
  return (
    <article class="message user unsent" aria-label={t("You, not yet sent")}>
      <FileList parts={entry.files ?? []} at={ownFiles} />
      <Bubble text={entry.content} />
      {!entry.error && connection.value === "lost" && (
        <p class="hint">{t("Waiting for the connection")}</p>
      )}
      <Problem text={entry.error && t("Not sent. {error}", { error: entry.error })}>
        <SmallButton
          label={t("Retry")}
          onClick={() => sendAgain(entry.id, selectedModel.value?.id ?? entry.model)}
        />
        <SmallButton label={t("Edit")} onClick={edit} />
      </Problem>
    </article>
  );
}

function Answer({ message, last, queued, versions }: Omit<Props, "live"> & { message: Message }) {
  const { parts, status } = message;
  const streaming = status === "streaming";
  const latest = parts.at(-1);
  const waiting = !latest || (latest.type === "tool_call" && latest.status === "done");
  // A continued answer's text grows ahead of the reasoning that came meanwhile.
  const latestText = parts.findLast(({ type }) => type !== "reasoning");
  const isGrowing = (part: Part) => streaming && (part === latest || part === latestText);
  return (
    <>
      {parts.map((part, index) => (
        <PartView
          key={index}
          part={part}
          mayDecide={status === "awaiting_approval"}
          growing={isGrowing(part)}
        />
      ))}
      {streaming &&
        waiting &&
        (queued ? (
          <Queued id={message.id} isNext={queued === "next"} />
        ) : (
          <span class="pulse" role="img" aria-label={t("Waiting for the model")} />
        ))}
      {streaming && <Countdown id={message.id} />}
      <Sources parts={parts} />
      <RoutingNotes message={message} />
      {hasEnded(message) && <Ending message={message} last={last} />}
      <AnswerActions message={message} versions={versions} last={last} />
    </>
  );
}

interface PartProps {
  part: Part;
  mayDecide: boolean;
  growing: boolean;
}

/** A chunk draws only the part that it belongs to. */
function PartView({ part, mayDecide, growing }: PartProps) {
  return useMemo(() => drawPart({ part, mayDecide, growing }), [part, mayDecide, growing]);
}

function drawPart({ part, mayDecide, growing }: PartProps) {
  switch (part.type) {
    case "text":
      return <Markdown text={part.text} finished={!growing} />;
    case "reasoning":
      return part.text ? <Reasoning part={part} growing={growing} /> : null;
    case "file":
      return <FileList parts={[part]} at={ownFiles} />;
    case "tool_call":
      return <ToolCall call={part} mayDecide={mayDecide} />;
  }
}
