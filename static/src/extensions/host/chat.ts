/** `ctx.chat`. */

import { fork } from "../../chat/branches";
import { fetchConversation, setSystemPrompt } from "../../chat/conversations";
import { saveDraft } from "../../chat/drafts";
import { findModel, models, selectedModel, selectModel } from "../../chat/models";
import { send, whenAccepted } from "../../chat/outbox";
import { api, fetchPage } from "../../core/api";
import { t } from "../../core/i18n";
import { navigate, openChatId } from "../../core/router";
import type { Message, Model } from "../../core/types";
import { settingsTab } from "../../ui/state";
import type { Data } from "../protocol";
import type { ExtensionHost } from "./host";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Ids go into paths, where any other text could name another route. */
function checkedId(id: unknown): string {
  if (typeof id !== "string" || !UUID.test(id))
    throw new Error("That is not the id of a conversation or message.");
  return id;
}

function checkedText(text: unknown): string {
  if (typeof text !== "string") throw new Error("The text must be a string.");
  return text;
}

const chatOr = (id: unknown) =>
  id === undefined || id === null ? openChatId.value : checkedId(id);

function modelOr(id: unknown): Model {
  const model = id === undefined || id === null ? selectedModel.value : findModel(`${id}`);
  if (!model) throw new Error(`The model ${id ?? ""} is not available to you.`);
  return model;
}

export async function sendForUser(content: unknown, { conversation, model }: Data) {
  const id = send(checkedText(content), modelOr(model).id, chatOr(conversation));
  const { question } = await whenAccepted(id);
  return { id, conversation_id: question.conversation_id };
}

async function read({ conversation, limit = 50, before }: Data): Promise<Message[]> {
  const chat = chatOr(conversation);
  const cursor = before
    ? (await api<Message>("GET", `/messages/${checkedId(before)}`)).parent_id
    : undefined;
  if (!chat || cursor === null) return [];
  return (await fetchPage<Message>(`/conversations/${chat}/messages`, Number(limit), cursor))
    .results;
}

async function forkOpenChat(): Promise<void> {
  const [last] = await read({ limit: 1 });
  if (!last) throw new Error(t("This chat has nothing to fork yet."));
  await fork(last.id);
}

export function chatRequests(host: ExtensionHost) {
  return {
    "chat.models": () => models.value,
    "chat.current": () => (openChatId.value ? fetchConversation(openChatId.value) : null),
    "chat.read": read,
    "chat.usage": (conversation: unknown) => {
      const chat = chatOr(conversation);
      return chat
        ? api("GET", `/conversations/${chat}/usage`)
        : { cost: null, priced: 0, unpriced: 0 };
    },
    "chat.send": sendForUser,
    "chat.open": (conversation: unknown) =>
      navigate(conversation === null ? null : checkedId(conversation)),
    "chat.fork": forkOpenChat,
    "chat.openSettings": () => {
      settingsTab.value = "general";
    },
    "chat.selectModel": (id: unknown) => selectModel(modelOr(`${id}`).id),
    "chat.setSystemPrompt": (text: unknown) => setSystemPrompt(openChatId.value, checkedText(text)),
    "chat.setDraft": (text: unknown) => saveDraft(openChatId.value, checkedText(text)),
    "chat.complete": (prompt: Data, { model, system = "" }: Data) => {
      const messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;
      const request = { model: modelOr(model).id, system, messages };
      return api("POST", `/extensions/${host.extension.id}/completions`, request);
    },
  };
}
