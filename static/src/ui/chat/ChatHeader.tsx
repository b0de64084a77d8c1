import { useSignal } from "@preact/signals";
import { SlidersHorizontal } from "lucide";
import { openConversation, setSystemPrompt } from "../../chat/conversations";
import { newChatPrompt } from "../../chat/drafts";
import { openChatId } from "../../core/router";
import { narrow } from "../state";
import { bind, useAction } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { Icon } from "../widgets/Icon";
import { Dialog } from "../widgets/Modal";
import { Problem } from "../widgets/Problem";
import { ModelPicker } from "./ModelPicker";
import { ToolChoice } from "./ToolChoice";

export function ChatHeader() {
  const editing = useSignal(false);
  const edit = (on: boolean) => () => {
    editing.value = on;
  };
  const chat = openChatId.value;
  // Unknown until the chat has loaded, and until then it must not be overwritten.
  const prompt = chat ? openConversation.value?.system_prompt : newChatPrompt();
  return (
    <div class="chat-header">
      <ModelPicker />
      <ToolChoice />
      <button
        type="button"
        class="button quiet"
        disabled={prompt === undefined}
        onClick={edit(true)}
      >
        <Icon icon={SlidersHorizontal} />
        <span class={narrow.value ? "visually-hidden" : ""}>System prompt</span>
        {prompt && <span class="dot" role="img" aria-label="is set" />}
      </button>
      {editing.value && <SystemPrompt chat={chat} saved={prompt ?? ""} onClose={edit(false)} />}
    </div>
  );
}

interface SystemPromptProps {
  chat: string | null;
  saved: string;
  onClose(): void;
}

function SystemPrompt({ chat, saved, onClose }: SystemPromptProps) {
  const text = useSignal(saved);
  const save = useAction(async () => {
    await setSystemPrompt(chat, text.value);
    onClose();
  });
  return (
    <Dialog label="System prompt" class="roomy" keepOpen={text.value !== saved} onClose={onClose}>
      <form class="dialog-body stack" onSubmit={save.run}>
        <Field label="Instructions for this chat" hint="The model reads them before every answer.">
          {(control) => (
            <textarea
              rows={8}
              dir="auto"
              autofocus
              placeholder="For example: answer briefly, and show your sources."
              {...control}
              {...bind(text)}
            />
          )}
        </Field>
        <Problem text={save.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
