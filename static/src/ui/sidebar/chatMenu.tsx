/** What can be done to a chat. Its menu in the sidebar and the command palette both offer this list. */

import {
  Archive,
  ArchiveRestore,
  Download,
  FolderInput,
  Pencil,
  Pin,
  PinOff,
  Share2,
  Tag,
  Trash2,
} from "lucide";
import { titleOf, updateConversation } from "../../chat/conversations";
import { t } from "../../core/i18n";
import type { Conversation } from "../../core/types";
import { DownloadDialog } from "../../sharing/Download";
import { ShareDialog } from "../../sharing/Links";
import { showDialog } from "../dialogs";
import type { Action } from "../widgets/ActionMenu";
import { EditTags, MoveToFolder, Rename } from "./ChatDialogs";
import { archiveChat, deleteChat } from "./Undo";

export const chatMenu = (chat: Conversation): Action[] => [
  {
    label: t("Rename"),
    icon: Pencil,
    run: () => showDialog((close) => <Rename chat={chat} onClose={close} />),
  },
  {
    label: chat.is_pinned ? t("Unpin") : t("Pin"),
    icon: chat.is_pinned ? PinOff : Pin,
    run: () => updateConversation(chat.id, { is_pinned: !chat.is_pinned, is_archived: false }),
  },
  {
    label: t("Move to folder"),
    icon: FolderInput,
    run: () => showDialog((close) => <MoveToFolder chat={chat} onClose={close} />),
  },
  {
    label: t("Tags"),
    icon: Tag,
    run: () => showDialog((close) => <EditTags chat={chat} onClose={close} />),
  },
  {
    label: t("Share"),
    icon: Share2,
    run: () => showDialog((close) => <ShareDialog chat={chat.id} onClose={close} />),
  },
  {
    label: t("Download"),
    icon: Download,
    run: () =>
      showDialog((close) => (
        <DownloadDialog chat={chat.id} title={titleOf(chat)} onClose={close} />
      )),
  },
  {
    label: chat.is_archived ? t("Unarchive") : t("Archive"),
    icon: chat.is_archived ? ArchiveRestore : Archive,
    run: () =>
      chat.is_archived ? updateConversation(chat.id, { is_archived: false }) : archiveChat(chat),
  },
  { label: t("Delete"), icon: Trash2, isDangerous: true, run: () => deleteChat(chat) },
];
