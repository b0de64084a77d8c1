import { ArrowUp, Square } from "lucide";
import { useContext, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { connection } from "../../bus/socket";
import { commandIn, commandReply, runCommand } from "../../chat/commands";
import { draftOf, saveDraft } from "../../chat/drafts";
import { stop, unfinished } from "../../chat/messages";
import { selectedModel } from "../../chat/models";
import { send } from "../../chat/outbox";
import { openChatId } from "../../core/router";
import { codePoints } from "../../core/text";
import { toast } from "../../core/toasts";
import { InPanel, Region } from "../extensions/Region";
import { isComposing } from "../keys";
import { focusComposer, touchOnly } from "../state";
import { IconButton } from "../widgets/Icon";
import { CommandReply, useCommandMenu } from "./CommandMenu";
import { asksForKey } from "./Start";

const LONGEST_MESSAGE = 1_000_000;

const runningAnswer = () =>
  unfinished.value.find(
    ({ conversation_id, status }) => conversation_id === openChatId.value && status === "streaming",
  );

function stopAnswer(): void {
  const answer = runningAnswer();
  if (answer) stop(answer.id).catch(toast);
}

function stopOnEscape(event: KeyboardEvent): void {
  if (event.key !== "Escape" || event.repeat || isComposing(event)) return;
  if (!document.querySelector("dialog[open]")) stopAnswer();
}

function submit(event: Event): void {
  event.preventDefault();
  const chat = openChatId.value;
  const text = draftOf(chat);
  const model = selectedModel.value;
  if (!text.trim()) return;
  const command = commandIn(text);
  commandReply.value = null;
  if (command) {
    void runCommand(command);
  } else if (!model) {
    toast("No model is available to you. Ask an admin to add a provider.");
  } else if (codePoints(text) > LONGEST_MESSAGE) {
    toast(`A message can hold at most ${LONGEST_MESSAGE.toLocaleString("en")} characters.`);
  } else {
    send(text, model.id);
    saveDraft(chat, "");
    focusComposer();
  }
}

function submitOnEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  // A phone's keyboard has no other way to begin a new line.
  if (!touchOnly.matches || event.ctrlKey || event.metaKey) submit(event);
}

export function Composer() {
  const chat = openChatId.value;
  const text = draftOf(chat);
  const running = runningAnswer();
  const box = useRef<HTMLTextAreaElement>(null);
  const inPanel = useContext(InPanel);
  const commands = useCommandMenu(text, (chosen) => saveDraft(chat, chosen));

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
      <div data-region="input-area">
        <Region name="input-area" />
      </div>
      <form class="composer" onSubmit={submit}>
        {commands.menu}
        <textarea
          ref={box}
          id={inPanel ? undefined : "composer"}
          aria-label="Message"
          placeholder={running ? "Queue another message…" : "Write a message…"}
          rows={1}
          dir="auto"
          value={text}
          onInput={(event) => saveDraft(chat, event.currentTarget.value)}
          onKeyDown={(event) => commands.onKeyDown(event) || submitOnEnter(event)}
          {...commands.boxProps}
        />
        {running && (
          <IconButton icon={Square} label="Stop" class="round stop" onClick={stopAnswer} />
        )}
        {(!running || text) && (
          <IconButton
            icon={ArrowUp}
            label="Send"
            class="round send"
            disabled={!text.trim()}
            onClick={submit}
          />
        )}
      </form>
      <Footnote running={!!running} />
    </div>
  );
}

function Footnote({ running }: { running: boolean }) {
  const keys = running ? "Esc stops the answer" : "Enter sends · Shift+Enter adds a line";
  return (
    <p class="footnote">
      <span role="status" class="offline">
        {connection.value === "lost" && "Reconnecting. What you send is kept until then."}
      </span>
      {connection.value !== "lost" &&
        (selectedModel.value?.stand_in
          ? "Loopback is not a language model. It repeats what you write."
          : !touchOnly.matches && keys)}
    </p>
  );
}
