import { Archive, FolderPlus, Search } from "lucide";
import { t } from "../../core/i18n";
import { SHORTCUTS, spell } from "../shortcuts";
import { isPaletteOpen } from "../state";
import { Keys } from "../widgets/ActionMenu";
import { Icon, IconButton } from "../widgets/Icon";
import { isArchiveShown } from "./ChatList";
import { editFolder } from "./folderMenu";

function openPalette(): void {
  isPaletteOpen.value = true;
}

function toggleArchive(): void {
  isArchiveShown.value = !isArchiveShown.value;
}

export function SidebarTools() {
  return (
    <div class="sidebar-tools">
      <button type="button" class="chat-link" aria-haspopup="dialog" onClick={openPalette}>
        <Icon icon={Search} />
        {t("Search")}
        <Keys keys={spell(SHORTCUTS.search)} />
      </button>
      <IconButton icon={FolderPlus} label={t("New folder")} onClick={() => editFolder()} />
      <button
        type="button"
        class="icon-button"
        aria-label={t("Archived chats")}
        title={t("Archived chats")}
        aria-pressed={isArchiveShown.value}
        onClick={toggleArchive}
      >
        <Icon icon={Archive} />
      </button>
    </div>
  );
}
