import { useSignal } from "@preact/signals";
import { SlidersHorizontal } from "lucide";
import { openConversation, updateConversation } from "../../chat/conversations";
import {
  newChatPrompt,
  newChatSettings,
  saveNewChatPrompt,
  saveNewChatSettings,
} from "../../chat/drafts";
import { selectedModel } from "../../chat/models";
import { t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import type { Conversation } from "../../core/types";
import { narrow } from "../state";
import { bind, useAction } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { Icon } from "../widgets/Icon";
import { Dialog } from "../widgets/Modal";
import { Problem } from "../widgets/Problem";
import { ParameterFields, parametersIn } from "./ParameterFields";

type Settings = Pick<Conversation, "system_prompt" | "parameters">;

export function ChatSettings() {
  const isOpen = useSignal(false);
  const show = (on: boolean) => () => {
    isOpen.value = on;
  };
  const chat = openChatId.value;
  // Unknown until the chat has loaded, and until then it must not be overwritten.
  const saved: Settings | undefined = chat
    ? openConversation.value
    : { system_prompt: newChatPrompt(), parameters: newChatSettings().parameters ?? {} };
  const isSet = saved && (saved.system_prompt !== "" || Object.keys(saved.parameters).length > 0);
  const title = t("System prompt and parameters");
  return (
    <>
      <button
        type="button"
        class="button quiet"
        title={title}
        disabled={!saved}
        onClick={show(true)}
      >
        <Icon icon={SlidersHorizontal} />
        <span class={narrow.value ? "visually-hidden" : ""}>{t("System prompt")}</span>
        {isSet && <span class="dot" role="img" aria-label={t("is set")} />}
      </button>
      {isOpen.value && saved && (
        <Form title={title} chat={chat} saved={saved} onClose={show(false)} />
      )}
    </>
  );
}

interface FormProps {
  title: string;
  chat: string | null;
  saved: Settings;
  onClose(): void;
}

function Form({ title, chat, saved, onClose }: FormProps) {
  const text = useSignal(saved.system_prompt);
  const save = useAction(async (event) => {
    const parameters = parametersIn(event?.target as HTMLFormElement);
    if (chat) {
      await updateConversation(chat, { system_prompt: text.value, parameters });
    } else {
      saveNewChatPrompt(text.value);
      saveNewChatSettings({ ...newChatSettings(), parameters });
    }
    onClose();
  });
  const isChanged = text.value !== saved.system_prompt;
  return (
    <Dialog label={title} class="roomy" keepOpen={isChanged} onClose={onClose}>
      <form class="dialog-body stack" onSubmit={save.run}>
        <Field
          label={t("Instructions for this chat")}
          hint={t("The model reads them before every answer.")}
        >
          {(control) => (
            <textarea
              rows={narrow.value ? 4 : 7}
              dir="auto"
              autofocus
              placeholder={t("For example: answer briefly, and show your sources.")}
              {...control}
              {...bind(text)}
            />
          )}
        </Field>
        <ParameterFields saved={saved.parameters} model={selectedModel.value} />
        <Problem text={save.error} />
        <div class="buttons">
          <button type="button" class="button" onClick={onClose}>
            {t("Cancel")}
          </button>
          <button type="submit" class="button primary">
            {t("Save")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
