import { useSignal } from "@preact/signals";
import { GitFork, Pencil, RefreshCw, StepForward, WandSparkles } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { continueAnswer, editing, fork, regenerate } from "../../chat/branches";
import { hasEnded } from "../../chat/merge";
import { findModel, selectedModel } from "../../chat/models";
import { t } from "../../core/i18n";
import { toast } from "../../core/toasts";
import type { Message } from "../../core/types";
import { formatTokens } from "../format";
import { isComposing } from "../keys";
import { focusComposer } from "../state";
import { bind, once } from "../widgets/actions";
import { CopyButton } from "../widgets/CopyButton";
import { useFlag } from "../widgets/flag";
import { IconButton } from "../widgets/Icon";
import { Versions } from "./Versions";

interface Props {
  message: Message;
  versions?: string[];
}

/** The button goes with the answer that it replaces, so the focus moves on first. */
export function answerAgain(message: Message, instruction?: string): void {
  focusComposer();
  // One of several models' answers is asked of its own model again.
  const model = message.comparison_id ? undefined : selectedModel.value?.id;
  regenerate(message, model, instruction).catch(toast);
}

export function writeOn(message: Message): void {
  focusComposer();
  continueAnswer(message).catch(toast);
}

const edit = (id: string) => () => {
  editing.value = id;
};

export function QuestionActions({ message: { id, content }, versions }: Props) {
  return (
    <div class="message-details">
      <span class="on-hover">
        {content && <CopyButton label={t("Copy message")} text={() => content} />}
        <IconButton icon={Pencil} label={t("Edit message")} onClick={edit(id)} />
      </span>
      <Versions id={id} ids={versions} />
    </div>
  );
}

export function AnswerActions({ message, versions, last }: Props & { last: boolean }) {
  const { id, content } = message;
  const revising = useFlag();
  if (!hasEnded(message) && !versions) return null;
  return (
    <>
      <div class="message-details">
        <Versions id={id} ids={versions} />
        {hasEnded(message) && (
          <>
            {content && <CopyButton label={t("Copy answer")} text={() => content} />}
            <IconButton icon={Pencil} label={t("Edit answer")} onClick={edit(id)} />
            <IconButton
              icon={RefreshCw}
              label={t("Regenerate")}
              onClick={once(() => answerAgain(message))}
            />
            {content && (
              <IconButton
                icon={WandSparkles}
                label={t("Regenerate with changes")}
                aria-expanded={revising.isOn}
                onClick={revising.toggle}
              />
            )}
            {last && content && (
              <IconButton
                icon={StepForward}
                label={t("Continue writing")}
                onClick={once(() => writeOn(message))}
              />
            )}
            <IconButton
              icon={GitFork}
              label={t("Fork to a new chat")}
              onClick={once(() => fork(id).then(focusComposer, toast))}
            />
            <Facts message={message} />
          </>
        )}
      </div>
      {revising.isOn && <Revise message={message} onClose={revising.off} />}
    </>
  );
}

function Facts({ message: { model, routing, usage, edited_at, instruction } }: Props) {
  const facts = [
    findModel(routing.persona)?.name,
    findModel(model)?.name ?? model,
    usage && formatTokens(usage),
    edited_at && t("Edited"),
    instruction && t("Asked to change: {instruction}", { instruction: instruction.slice(0, 100) }),
  ];
  return <span class="facts">{facts.filter(Boolean).join(" · ")}</span>;
}

function Revise({ message, onClose }: Props & { onClose(): void }) {
  const text = useSignal("");
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    form.current?.querySelector("input")?.focus();
  }, []);
  const submit = (event: Event) => {
    event.preventDefault();
    if (text.value.trim()) answerAgain(message, text.value);
  };
  const closeOnEscape = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || isComposing(event)) return;
    event.stopPropagation();
    form.current?.parentElement
      ?.querySelector<HTMLElement>(".message-details [aria-expanded]")
      ?.focus();
    onClose();
  };
  const preset = (label: string, instruction: string) => (
    <button type="button" class="button" onClick={once(() => answerAgain(message, instruction))}>
      {label}
    </button>
  );
  return (
    <form ref={form} class="revise" onSubmit={submit} onKeyDown={closeOnEscape}>
      {preset(t("Shorter"), "Make it shorter.")}
      {preset(t("Longer"), "Make it longer, with more detail.")}
      <input
        aria-label={t("What should change?")}
        placeholder={t("What should change?")}
        dir="auto"
        {...bind(text)}
      />
      <button type="submit" class="button primary" disabled={!text.value.trim()}>
        {t("Rewrite")}
      </button>
    </form>
  );
}
