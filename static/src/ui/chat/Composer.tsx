import { ArrowUp, Square } from "lucide";
import { useContext, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { connection, isOverHttp } from "../../bus/socket";
import { editLastQuestion, runningAnswers, stopAnswering } from "../../chat/branches";
import { commandIn, commandReply, runCommand } from "../../chat/commands";
import { draftOf, saveDraft } from "../../chat/drafts";
import { selectedModel } from "../../chat/models";
import { send } from "../../chat/outbox";
import { language, t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import { codePoints } from "../../core/text";
import { toast } from "../../core/toasts";
import { DropZone, usePaste } from "../../files/receiving";
import { AttachButton, TrayView, visionProblem } from "../../files/TrayView";
import { trayOf } from "../../files/trays";
import { InPanel, Region } from "../extensions/Region";
import { isComposing } from "../keys";
import { focusComposer, touchOnly } from "../state";
import { IconButton } from "../widgets/Icon";
import { CommandReply, useCommandMenu } from "./CommandMenu";
import { ComposerNotes } from "./ComposerNotes";
import { asksForKey } from "./Start";

const LONGEST_MESSAGE = 1_000_000;

const stopAnswer = () => void stopAnswering().catch(toast);

function stopOnEscape(event: KeyboardEvent): void {
  if (event.key !== "Escape" || event.repeat || isComposing(event)) return;
  if (!document.querySelector("dialog[open]")) stopAnswer();
}

function submit(event: Event): void {
  event.preventDefault();
  const chat = openChatId.value;
  const text = draftOf(chat);
  const model = selectedModel.value;
  const tray = trayOf(chat);
  if (!text.trim() && tray.isEmpty) return;
  const obstacle = tray.obstacle ?? visionProblem(tray);
  const command = commandIn(text);
  commandReply.value = null;
  if (command) {
    void runCommand(command);
  } else if (!model) {
    toast(t("No model is available to you. Ask an admin to add a provider."));
  } else if (obstacle) {
    toast(obstacle);
  } else if (codePoints(text) > LONGEST_MESSAGE) {
    toast(
      t("A message can hold at most {count} characters.", {
        count: LONGEST_MESSAGE.toLocaleString(language),
      }),
    );
  } else {
    send(text, model.id, chat, tray.take());
    saveDraft(chat, "");
    focusComposer();
  }
}

function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  // A phone's keyboard has no other way to begin a new line.
  if (!touchOnly.matches || event.ctrlKey || event.metaKey) submit(event);
}

function editOnArrowUp(event: KeyboardEvent): boolean {
  const isPlain = !(event.shiftKey || event.altKey || event.ctrlKey || event.metaKey);
  if (event.key !== "ArrowUp" || !isPlain || isComposing(event)) return false;
  if (draftOf(openChatId.value) || !editLastQuestion()) return false;
  event.preventDefault();
  return true;
}

export function Composer() {
  const chat = openChatId.value;
  const text = draftOf(chat);
  const running = runningAnswers().length > 0;
  const box = useRef<HTMLTextAreaElement>(null);
  const inPanel = useContext(InPanel);
  const commands = useCommandMenu(text, (chosen) => saveDraft(chat, chosen));
  const tray = trayOf(chat);
  const paste = usePaste(tray, text, (rest) => saveDraft(chat, rest));

  useLayoutEffect(() => {
    // A key that is pasted at once must not land in a message.
    if (!inPanel && !asksForKey()) focusComposer();
  }, []);
  useEffect(() => {
    if (inPanel) return;
    addEventListener("keydown", stopOnEscape);
    return () => removeEventListener("keydown", stopOnEscape);
  }, []);
  useLayoutEffect(() => {
    if (!box.current || CSS.supports("field-sizing", "content")) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  return (
    <div class="column">
      <CommandReply />
      <ComposerNotes />
      <div data-region="input-area">
        <Region name="input-area" />
      </div>
      <form class="composer" onSubmit={submit}>
        {commands.menu}
        <TrayView tray={tray} />
        {paste.offer}
        <AttachButton tray={tray} />
        <textarea
          ref={box}
          id={inPanel ? undefined : "composer"}
          aria-label={t("Message")}
          placeholder={running ? t("Queue another message…") : t("Write a message…")}
          rows={1}
          dir="auto"
          value={text}
          onInput={(event) => saveDraft(chat, event.currentTarget.value)}
          onPaste={paste.onPaste}
          onKeyDown={(event) =>
            commands.onKeyDown(event) || editOnArrowUp(event) || submitOnEnter(event)
          }
          {...commands.boxProps}
        />
        {running && (
          <IconButton icon={Square} label={t("Stop")} class="round stop" onClick={stopAnswer} />
        )}
        {(!running || text || !tray.isEmpty) && (
          <IconButton
            icon={ArrowUp}
            label={t("Send")}
            class="round send"
            disabled={!text.trim() && tray.isEmpty}
            onClick={submit}
          />
        )}
      </form>
      <DropZone tray={tray} />
      <Footnote running={running} />
    </div>
  );
}

function Footnote({ running }: { running: boolean }) {
  const keys = running ? t("Esc stops the answer") : t("Enter sends · Shift+Enter adds a line");
  return (
    <p class="footnote">
      <span role="status" class="offline">
        {connection.value === "lost" && t("Reconnecting. What you send is kept until then.")}
        {connection.value === "open" &&
          isOverHttp.value &&
          `${t("WebSockets are blocked on the way to the server, so chat goes over plain HTTP.")} `}
      </span>
      {connection.value !== "lost" &&
        (selectedModel.value?.stand_in
          ? t("Loopback is not a language model. It repeats what you write.")
          : !touchOnly.matches && keys)}
    </p>
  );
}
