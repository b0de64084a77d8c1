import { useSignal } from "@preact/signals";
import { ChevronRight, Clock, Info } from "lucide";
import { useContext, useEffect } from "preact/hooks";
import { connection, events } from "../../bus/socket";
import { hasEnded } from "../../chat/merge";
import { type LiveMessage, stop } from "../../chat/messages";
import { findModel, selectedModel } from "../../chat/models";
import { send, sendAgain, takeBack, type Unsent } from "../../chat/outbox";
import { announceShown } from "../../chat/statements";
import { toast } from "../../core/toasts";
import type { Message, Part } from "../../core/types";
import { toolsOffered } from "../../extensions/offer";
import { Markdown } from "../../markdown/Markdown";
import { Injected, InPanel } from "../extensions/Region";
import { formatTokens } from "../format";
import { focusComposer } from "../state";
import { CopyButton } from "../widgets/CopyButton";
import { Icon } from "../widgets/Icon";
import { Problem, RetryButton } from "../widgets/Problem";
import { Sources } from "./Sources";
import { ToolCall } from "./ToolCall";

interface Props {
  live: LiveMessage;
  last: boolean;
  queued: boolean;
}

export function MessageView({ live, last, queued }: Props) {
  const message = live.shown.value;
  const inPanel = useContext(InPanel);
  useEffect(() => (message && !inPanel ? announceShown(message) : undefined), [message?.status]);
  if (!message) return null;
  const { id, role, status } = message;
  return (
    <article
      class={`message ${role}`}
      aria-label={role === "user" ? "You" : "Answer"}
      aria-busy={status === "streaming"}
      data-region="message"
      data-id={id}
      data-status={status}
    >
      {role === "user" ? (
        <Bubble text={message.content} />
      ) : (
        <Answer message={message} last={last} queued={queued} />
      )}
      <Injected region="message" messageId={id} />
    </article>
  );
}

const Bubble = ({ text }: { text: string }) => (
  <div class="bubble" dir="auto">
    {text}
  </div>
);

export function UnsentView({ entry }: { entry: Unsent }) {
  const edit = () => {
    takeBack(entry);
    focusComposer();
  };
  return (
    <article class="message user unsent" aria-label="You, not yet sent">
      <Bubble text={entry.content} />
      {!entry.error && connection.value === "lost" && (
        <p class="hint">Waiting for the connection</p>
      )}
      <Problem text={entry.error && `Not sent. ${entry.error}`}>
        <RetryButton onClick={() => sendAgain(entry.id, selectedModel.value?.id ?? entry.model)} />
        <button type="button" class="button small" onClick={edit}>
          Edit
        </button>
      </Problem>
    </article>
  );
}

function Answer({ message, last, queued }: Omit<Props, "live"> & { message: Message }) {
  const { parts, status } = message;
  const streaming = status === "streaming";
  const latest = parts.at(-1);
  const waiting = !latest || (latest.type === "tool_call" && latest.status === "done");
  return (
    <>
      {parts.map((part, index) => (
        <PartView key={index} part={part} status={status} growing={streaming && part === latest} />
      ))}
      {streaming &&
        waiting &&
        (queued ? (
          <Queued id={message.id} />
        ) : (
          <span class="pulse" role="img" aria-label="Waiting for the model" />
        ))}
      <Sources parts={parts} />
      {hasEnded(message) && <Ending message={message} last={last} />}
      {hasEnded(message) && <Details message={message} />}
    </>
  );
}

function PartView({
  part,
  status,
  growing,
}: {
  part: Part;
  status: Message["status"];
  growing: boolean;
}) {
  switch (part.type) {
    case "text":
      return <Markdown text={part.text} finished={!growing} />;
    case "reasoning":
      return part.text ? <Reasoning text={part.text} growing={growing} /> : null;
    case "tool_call":
      return <ToolCall call={part} mayDecide={status === "awaiting_approval"} />;
  }
}

function Reasoning({ text, growing }: { text: string; growing: boolean }) {
  const open = useSignal(false);
  const onToggle = (event: Event) => {
    open.value = (event.currentTarget as HTMLDetailsElement).open;
  };
  return (
    <details class="reasoning" onToggle={onToggle}>
      <summary>
        <span class={growing ? "breathing" : ""}>{growing ? "Thinking…" : "Reasoning"}</span>
        <Icon icon={ChevronRight} class="chevron" />
      </summary>
      {open.value && <Markdown text={text} finished={!growing} />}
    </details>
  );
}

function Queued({ id }: { id: string }) {
  return (
    <div class="notice">
      <Icon icon={Clock} />
      <p>Queued until the answer above ends.</p>
      <button type="button" class="button small" onClick={() => stop(id).catch(toast)}>
        Cancel
      </button>
    </div>
  );
}

function whyItEnded({ status, finish_reason, parts }: Message): string | null {
  if (status === "stopped") return "You stopped this answer.";
  if (status === "interrupted") return "This answer was interrupted when the server went down.";
  if (finish_reason === "length") return "This answer was cut off: the model ran out of room.";
  if (finish_reason === "content_filter") return "The provider's filter cut this answer short.";
  return parts.length === 0 ? "The model gave an empty answer." : null;
}

/** Only the last answer can be retried, since a retry leaves whatever followed on another branch. */
function Ending({ message, last }: { message: Message; last: boolean }) {
  const retry = async () => {
    focusComposer();
    await toolsOffered();
    const request = { message_id: message.id, model: selectedModel.value?.id };
    if (!events.emit("chat.message.retry", request)) toast("The server could not be reached.");
  };
  const button = last && <RetryButton onClick={retry} />;
  if (message.error?.code === "round_limit") return <RoundLimit message={message} last={last} />;
  if (message.status === "failed") {
    return <Problem text={message.error?.message ?? "The answer failed."}>{button}</Problem>;
  }
  const reason = whyItEnded(message);
  if (!reason) return null;
  return (
    <div class="notice">
      <Icon icon={Info} />
      <p>{reason}</p>
      {button}
    </div>
  );
}

function RoundLimit({ message, last }: { message: Message; last: boolean }) {
  const goOn = () =>
    send("Continue.", selectedModel.value?.id ?? message.model ?? "", message.conversation_id);
  return (
    <div class="notice">
      <Icon icon={Info} />
      <p>{message.error?.message}</p>
      {last && (
        <button type="button" class="button small" onClick={goOn}>
          Continue
        </button>
      )}
    </div>
  );
}

function Details({ message: { content, model, usage } }: { message: Message }) {
  const facts = [findModel(model)?.name ?? model, usage && formatTokens(usage)];
  return (
    <div class="message-details">
      {content && <CopyButton label="Copy answer" text={() => content} />}
      <span>{facts.filter(Boolean).join(" · ")}</span>
    </div>
  );
}
