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
import { bind } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { useFlag } from "../widgets/flag";
import { Icon } from "../widgets/Icon";
import { FormDialog } from "../widgets/Modal";
import { ParameterFields, parametersIn } from "./ParameterFields";

type Settings = Pick<Conversation, "system_prompt" | "parameters">;

export function ChatSettings() {
  const dialog = useFlag();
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
        onClick={dialog.on}
      >
        <Icon icon={SlidersHorizontal} />
        <span class={narrow.value ? "visually-hidden" : ""}>{t("System prompt")}</span>
        {isSet && <span class="dot" role="img" aria-label={t("is set")} />}
      </button>
      {dialog.isOn && saved && (
        <Form title={title} chat={chat} saved={saved} onClose={dialog.off} />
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
  const save = async (form: HTMLFormElement) => {
    const parameters = parametersIn(form);
    if (chat) {
      await updateConversation(chat, { system_prompt: text.value, parameters });
    } else {
      saveNewChatPrompt(text.value);
      saveNewChatSettings({ ...newChatSettings(), parameters });
    }
  };
  const isChanged = text.value !== saved.system_prompt;
  return (
    <FormDialog label={title} class="roomy" keepOpen={isChanged} save={save} onClose={onClose}>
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
    </FormDialog>
  );
}
