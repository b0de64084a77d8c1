/** Making other versions of a message, and taking one back. */

import { signal } from "@preact/signals";
import { events } from "../bus/socket";
import { api } from "../core/api";
import { t } from "../core/i18n";
import { navigate, openChatId } from "../core/router";
import type { Conversation, Message } from "../core/types";
import { toolsOffered } from "../extensions/offer";
import { filesOf, trayOf } from "../files/trays";
import { addToDraft } from "./drafts";
import { stop, track, unfinished } from "./messages";
import { findModel, selectedModel, selectModel } from "./models";
import { thread } from "./thread";

/** The message whose editor is open. */
export const editing = signal<string | null>(null);

/** Over the socket, so that this tab is the one to run the turn's tools. */
async function startTurn(event: string, request: object): Promise<void> {
  await toolsOffered();
  if (!events.emit(event, request)) throw new Error(t("The server could not be reached."));
}

export const regenerate = ({ id }: Message, model?: string, instruction?: string) =>
  startTurn("chat.message.retry", { message_id: id, model, instruction });

const askedModel = ({ model, routing }: Message) =>
  findModel(routing.persona ?? routing.in_place_of ?? model);

/** By the model that began it, unless that is gone, as an imported answer's often is. */
export function continueAnswer(message: Message): Promise<void> {
  const model = askedModel(message) ?? selectedModel.value;
  return startTurn("chat.message.continue", { message_id: message.id, model: model?.id });
}

export async function editAnswer({ id }: Message, content: string, as_copy: boolean) {
  const edited = await api<Message>("POST", `/messages/${id}/edit`, { content, as_copy });
  if (as_copy) await thread.peek()?.switchTo(edited.id);
  else track(edited);
}

export async function fork(messageId: string): Promise<void> {
  navigate((await api<Conversation>("POST", `/messages/${messageId}/fork`)).id);
}

/** Of several answers side by side, this one and its model are kept for what follows. */
export async function goOnWith(message: Message): Promise<void> {
  await thread.peek()?.switchTo(message.id);
  const asked = askedModel(message);
  if (asked) selectModel(asked.id);
}

/** What is being written in the open chat: one answer, or several side by side. */
export function runningAnswers(): Message[] {
  const streaming = unfinished.value.filter(
    ({ conversation_id, status }) => conversation_id === openChatId.value && status === "streaming",
  );
  const shown = thread.value?.messages.value ?? [];
  const first = streaming.find(({ id }) => shown.some((live) => live.id === id)) ?? streaming[0];
  return streaming.filter(({ parent_id }) => parent_id === first?.parent_id);
}

export const stopAnswering = () => Promise.all(runningAnswers().map(({ id }) => stop(id)));

/** Takes a queued message back, to the composer if it is to be changed. */
export async function withdraw(answerId: string, { toEdit }: { toEdit: boolean }): Promise<void> {
  const question = await api<Message>("POST", `/messages/${answerId}/withdraw`);
  if (!toEdit) return;
  addToDraft(question.conversation_id, question.content);
  trayOf(question.conversation_id).add(filesOf(question));
}

/** False if there is no question to edit. */
export function editLastQuestion(): boolean {
  const open = thread.peek();
  const last = open?.messages.peek().findLast(({ shown }) => shown.peek()?.role === "user");
  if (!last || open?.newerCursor.peek()) return false;
  editing.value = last.id;
  return true;
}
