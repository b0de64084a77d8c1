import { computed, signal } from "@preact/signals";
import { events } from "../bus/socket";
import { fetchAll } from "../core/api";
import { boot } from "../core/boot";
import { t } from "../core/i18n";
import { chatUrl, openChatId, openMode } from "../core/router";
import { recall, remember } from "../core/storage";
import { toast } from "../core/toasts";
import type { Model } from "../core/types";
import { openConversation } from "./conversations";

export const models = signal(boot.models);
export const hasRealModel = computed(() => models.value.some((model) => !model.stand_in));

const preferred = signal(recall<string>("model"));
/** What was picked while each chat was open, which outranks the model that it last used. */
const picked = signal<Record<string, string>>({});

export const findModel = (id: string | null | undefined) =>
  models.value.find((model) => model.id === id);

export const selectedModel = computed(
  () =>
    findModel(picked.value[openChatId.value ?? ""]) ??
    findModel(openConversation.value?.model) ??
    findModel(preferred.value) ??
    models.value.find((model) => !model.stand_in) ??
    models.value[0],
);

function pickForOpenChat(id: string): void {
  picked.value = { ...picked.value, [openChatId.value ?? ""]: id };
}

export function selectModel(id: string): void {
  picked.value = { ...picked.value, "": id };
  pickForOpenChat(id);
  preferred.value = id;
  remember("model", id);
  // Otherwise a reload would bring back the model that the link named.
  history.replaceState(null, "", chatUrl(openChatId.value, openMode.value));
}

export async function reloadModels(): Promise<void> {
  models.value = await fetchAll<Model>("/models");
}

export function followModels(): void {
  const linked = new URLSearchParams(location.search).get("model");
  if (linked && findModel(linked)) pickForOpenChat(linked);
  else if (linked) toast(t("The model {model} is not available to you.", { model: linked }));
  selectedModel.subscribe((model) => {
    if (model) events.emit("model.selected", { model: model.id, capabilities: model.capabilities });
  });
}
