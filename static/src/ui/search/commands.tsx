/** What the palette offers beside search, and what the shortcuts do. */

import { Archive, FolderPlus, Monitor, Moon, Settings, SquarePen, Sun } from "lucide";
import { openConversation } from "../../chat/conversations";
import { draftOf } from "../../chat/drafts";
import { t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import { setTheme } from "../../core/theme";
import { toast } from "../../core/toasts";
import { openSettings, sections } from "../settings/sections";
import { isPressed, SHORTCUTS, spell } from "../shortcuts";
import { openChat } from "../sidebar/ChatLink";
import { isArchiveShown } from "../sidebar/ChatList";
import { chatMenu } from "../sidebar/chatMenu";
import { editFolder } from "../sidebar/folderMenu";
import { deleteChat, offers } from "../sidebar/Undo";
import { drawerOpen, focusComposer, isPaletteOpen, narrow } from "../state";
import type { Action } from "../widgets/ActionMenu";

export interface Command extends Action {
  /** Other words that find it. */
  topics?: string;
}

function showArchive(): void {
  isArchiveShown.value = true;
  drawerOpen.value = narrow.value;
}

export function commands(): Command[] {
  const chat = openConversation.value;
  return [
    ...offers.value
      .slice(-1)
      .map((offer) => ({ ...offer, label: `${offer.label}: ${offer.text}` })),
    {
      label: t("New chat"),
      icon: SquarePen,
      keys: spell(SHORTCUTS.newChat),
      run: () => openChat(null),
    },
    ...(chat && !chat.is_temporary ? chatMenu(chat) : []).map((action) => ({
      ...action,
      label: t("This chat: {action}", { action: action.label }),
    })),
    { label: t("New folder"), icon: FolderPlus, run: () => editFolder() },
    { label: t("Show archived chats"), icon: Archive, run: showArchive },
    { label: t("Light theme"), icon: Sun, run: () => setTheme("light") },
    { label: t("Dark theme"), icon: Moon, run: () => setTheme("dark") },
    { label: t("System theme"), icon: Monitor, run: () => setTheme("system") },
    ...sections().map(({ id, label, topics }) => ({
      label: t("Settings: {section}", { section: label }),
      icon: Settings,
      topics,
      run: () => openSettings(id),
    })),
  ];
}

/** Opens the chat above or below the open one, as the sidebar lists them. */
function step(by: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>("a.chat-link")];
  const link = links[links.findIndex((each) => each.hasAttribute("aria-current")) + by];
  link?.click();
  link?.scrollIntoView({ block: "nearest" });
}

const togglePalette = () => {
  isPaletteOpen.value = !isPaletteOpen.value;
};

const EFFECTS: Record<keyof typeof SHORTCUTS, () => unknown> = {
  search: togglePalette,
  newChat: () => openChat(null),
  write: focusComposer,
  previousChat: () => step(-1),
  nextChat: () => step(1),
  deleteChat: () => openConversation.value && deleteChat(openConversation.value).catch(toast),
  settings: () => openSettings("general"),
  shortcuts: () => openSettings("shortcuts"),
};

/** In a text that is being written, these move the caret or delete words. */
const EDITING_KEYS = ["previousChat", "nextChat", "deleteChat"];

function isEditing({ target }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLElement)) return false;
  if (target.matches(".composer textarea")) return Boolean(draftOf(openChatId.value));
  return target.isContentEditable || target.matches("input, textarea, select");
}

export function followShortcuts(): void {
  addEventListener("keydown", (event) => {
    // A browser's autofill sends events without a key.
    if (event.defaultPrevented || !event.key) return;
    const names = Object.keys(SHORTCUTS) as (keyof typeof SHORTCUTS)[];
    const name = names.find((each) => isPressed(SHORTCUTS[each], event));
    if (!name || (EDITING_KEYS.includes(name) && isEditing(event))) return;
    const closesPalette = name === "search" && isPaletteOpen.value;
    if (document.querySelector("dialog[open]:not(.drawer)") && !closesPalette) return;
    event.preventDefault();
    if (!event.repeat || name === "previousChat" || name === "nextChat") EFFECTS[name]();
  });
}
