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
import type { ChatParameters, Conversation } from "../../core/types";
import { narrow } from "../state";
import { bind, useAction } from "../widgets/actions";
import { Field } from "../widgets/Field";
import { Icon } from "../widgets/Icon";
import { Dialog } from "../widgets/Modal";
import { Problem } from "../widgets/Problem";

type Settings = Pick<Conversation, "system_prompt" | "parameters">;

const effortNames = (): Record<string, string> => ({
  none: t("Off"),
  minimal: t("Minimal"),
  low: t("Low"),
  medium: t("Medium"),
  high: t("High"),
  xhigh: t("Very high"),
  max: t("Highest"),
});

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

function parametersIn(form: HTMLFormElement): ChatParameters {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  return Object.fromEntries(
    given.map(([name, value]) => [name, name === "effort" ? value : Number(value)]),
  );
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
        <ParameterFields saved={saved.parameters} />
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

function ParameterFields({ saved }: { saved: ChatParameters }) {
  const effort = useSignal(saved.effort ?? "");
  const offered = selectedModel.value?.capabilities.efforts ?? Object.keys(effortNames());
  const efforts = Object.entries(effortNames()).filter(
    ([id]) => offered.includes(id) || id === saved.effort,
  );
  const number = (name: keyof ChatParameters, limits: object) => (control: object) => (
    <input
      type="number"
      name={name}
      defaultValue={saved[name]?.toString()}
      placeholder={t("Default")}
      {...limits}
      {...control}
    />
  );
  return (
    <div class="parameters">
      <Field
        label={t("Reasoning effort")}
        hint={offered.length > 0 ? t("More is slower.") : t("This model has no such setting.")}
      >
        {(control) => (
          <select name="effort" disabled={efforts.length === 0} {...control} {...bind(effort)}>
            <option value="">{t("Default")}</option>
            {efforts.map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
      </Field>
      <Field label={t("Longest answer")} hint={t("In tokens, with reasoning.")}>
        {number("max_tokens", { min: 1, max: 10_000_000, step: 1 })}
      </Field>
      <Field label={t("Temperature")} hint={t("0 to 2. More is less predictable.")}>
        {number("temperature", { min: 0, max: 2, step: "any" })}
      </Field>
      <Field label={t("Top p")} hint={t("Up to 1. Less keeps to likelier words.")}>
        {number("top_p", { min: 0.001, max: 1, step: "any" })}
      </Field>
    </div>
  );
}
