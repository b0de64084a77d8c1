import { useLayoutEffect, useRef } from "preact/hooks";
import { editAnswer, editing } from "../../chat/branches";
import { editOf, saveEdit } from "../../chat/drafts";
import { selectedModel } from "../../chat/models";
import { resend } from "../../chat/outbox";
import { t } from "../../core/i18n";
import type { Message } from "../../core/types";
import { pasteFiles } from "../../files/receiving";
import { AttachButton, TrayView, visionProblem } from "../../files/TrayView";
import { editTrayOf } from "../../files/trays";
import { isComposing } from "../keys";
import { focusComposer, touchOnly } from "../state";
import { useAction } from "../widgets/actions";
import { Problem } from "../widgets/Notice";

export function MessageEditor({ message }: { message: Message }) {
  const isQuestion = message.role === "user";
  const text = editOf(message.id) ?? message.content;
  const tray = isQuestion ? editTrayOf(message) : null;
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    box.current?.focus({ preventScroll: true });
    box.current?.setSelectionRange(text.length, text.length);
    box.current?.form?.scrollIntoView({ block: "nearest" });
    // It does not open by itself when the message is next shown. What was typed is kept.
    return () => {
      if (editing.peek() === message.id) editing.value = null;
    };
  }, []);

  const close = () => {
    saveEdit(message.id, null);
    tray?.discard();
    editing.value = null;
    focusComposer();
  };
  const store = async (asCopy: boolean) => {
    const obstacle = tray && (tray.obstacle ?? visionProblem(tray));
    if (obstacle) throw new Error(obstacle);
    if (!text.trim() && !tray?.files.length) throw new Error(t("A message cannot be empty."));
    const model = selectedModel.value;
    if (!tray) await editAnswer(message, text, asCopy);
    else if (model) resend(message, text, model.id, tray.take());
    else throw new Error(t("No model is available to you. Ask an admin to add a provider."));
    close();
  };
  const save = useAction(() => store(false));
  const saveCopy = useAction(() => store(true));
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void save.run(event);
    else return;
    // Elsewhere, Esc stops the answer.
    event.stopPropagation();
  };
  const keys = isQuestion
    ? t("Ctrl+Enter sends · Esc cancels")
    : t("Ctrl+Enter saves · Esc cancels");
  return (
    <form class="message-editor" onSubmit={save.run} onKeyDown={onKeyDown}>
      {tray && <TrayView tray={tray} />}
      <textarea
        ref={box}
        aria-label={isQuestion ? t("Edit your message") : t("Edit the answer")}
        rows={Math.min(text.split("\n").length + 1, 16)}
        dir="auto"
        value={text}
        onInput={(event) => saveEdit(message.id, event.currentTarget.value)}
        onPaste={(event) => tray && pasteFiles(event, tray)}
      />
      <Problem text={save.error ?? saveCopy.error} />
      <div class="buttons">
        {tray && <AttachButton tray={tray} />}
        {!touchOnly.matches && <span class="hint">{keys}</span>}
        <button type="button" class="button small" onClick={close}>
          {t("Cancel")}
        </button>
        {!isQuestion && (
          <button type="button" class="button small" onClick={saveCopy.run}>
            {t("Save as a copy")}
          </button>
        )}
        <button type="submit" class="button small primary">
          {isQuestion ? t("Send again") : t("Save")}
        </button>
      </div>
    </form>
  );
}
