/** Deleting and archiving ask nothing first, and offer a way back instead. */

import { signal } from "@preact/signals";
import { Undo2, X } from "lucide";
import {
  deleteConversation,
  restoreConversation,
  titleOf,
  updateConversation,
} from "../../chat/conversations";
import { draftOf, saveDraft } from "../../chat/drafts";
import { t } from "../../core/i18n";
import { navigate, openChatId } from "../../core/router";
import type { Conversation } from "../../core/types";
import { type Action, perform } from "../widgets/ActionMenu";
import { IconButton } from "../widgets/Icon";

// The server keeps a deleted chat for a minute.
const OFFERED_MS = 30_000;
const MOST_OFFERS = 3;

interface Offer extends Action {
  text: string;
}

/** Oldest first. */
export const offers = signal<Offer[]>([]);

function withdraw(offer: Offer): void {
  offers.value = offers.value.filter((each) => each !== offer);
}

function offerUndo(text: string, undo: () => Promise<void>): void {
  const run = () => undo().then(() => withdraw(offer));
  const offer: Offer = { text, label: t("Undo"), icon: Undo2, run };
  offers.value = [...offers.value, offer].slice(-MOST_OFFERS);
  setTimeout(() => withdraw(offer), OFFERED_MS);
}

export async function deleteChat(chat: Conversation): Promise<void> {
  const [wasOpen, draft] = [openChatId.value === chat.id, draftOf(chat.id)];
  await deleteConversation(chat.id);
  if (chat.is_temporary) return;
  offerUndo(t("Deleted “{title}”.", { title: titleOf(chat) }), async () => {
    await restoreConversation(chat.id);
    saveDraft(chat.id, draft);
    if (wasOpen && !openChatId.value) navigate(chat.id);
  });
}

export async function archiveChat(chat: Conversation): Promise<void> {
  await updateConversation(chat.id, { is_archived: true });
  offerUndo(t("Archived “{title}”.", { title: titleOf(chat) }), () =>
    updateConversation(chat.id, { is_archived: false }),
  );
}

export function UndoOffers() {
  return (
    <div class="undo-offers" aria-live="polite">
      {offers.value.map((offer) => (
        <div class="toast" key={offer}>
          <span dir="auto">{offer.text}</span>
          <button type="button" class="button small" onClick={() => perform(offer)}>
            {offer.label}
          </button>
          <IconButton icon={X} label={t("Dismiss")} onClick={() => withdraw(offer)} />
        </div>
      ))}
    </div>
  );
}
