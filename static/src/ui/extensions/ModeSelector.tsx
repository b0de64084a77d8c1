import {
  BookOpen,
  ChartLine,
  Code,
  FileText,
  LayoutGrid,
  ListChecks,
  MessageSquare,
  Pencil,
  Search,
  Server,
  Terminal,
} from "lucide";
import { t } from "../../core/i18n";
import { chatUrl, isSafeMode, openChatId, openMode, setMode } from "../../core/router";
import { modes, tabsBeside } from "../../extensions/loader";
import { drawerOpen } from "../state";
import { Icon } from "../widgets/Icon";

const ICONS = new Map(
  Object.entries({
    book: BookOpen,
    chart: ChartLine,
    chat: MessageSquare,
    code: Code,
    document: FileText,
    edit: Pencil,
    list: ListChecks,
    search: Search,
    server: Server,
    terminal: Terminal,
  }),
);

interface LinkProps {
  mode: string | null;
  label: string;
  icon?: string;
  isOpen?: boolean;
}

function ModeLink({ mode, label, icon, isOpen = mode === openMode.value }: LinkProps) {
  const open = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setMode(mode);
    drawerOpen.value = false;
  };
  return (
    <a
      href={chatUrl(openChatId.value, mode)}
      aria-current={isOpen ? "page" : undefined}
      onClick={open}
    >
      {icon !== undefined && <Icon icon={ICONS.get(icon) ?? LayoutGrid} />}
      <span class="truncate">{label}</span>
    </a>
  );
}

export function ModeTabs() {
  const tabs = tabsBeside(openMode.value);
  if (tabs.length < 2) return null;
  return (
    <nav class="mode-tabs" aria-label={tabs[0]?.group}>
      {tabs.map(({ mode, label }) => (
        <ModeLink key={mode} mode={mode} label={label} />
      ))}
    </nav>
  );
}

export function ModeSelector() {
  if (isSafeMode) {
    return (
      <p class="modes hint">
        <span>
          {t("Safe mode: no extension is loaded.")} <a href={location.pathname}>{t("Leave")}</a>
        </span>
      </p>
    );
  }
  // A shared mode is listed once, and opens at its first tab.
  const offered = modes().filter(({ mode, group }) => !group || tabsBeside(mode)[0]?.mode === mode);
  const openGroup = tabsBeside(openMode.value)[0]?.group;
  if (offered.length === 0) return null;
  return (
    <nav class="modes" aria-label={t("Modes")}>
      <ModeLink mode={null} label={t("Chat")} icon="chat" />
      {offered.map(({ mode, label, icon, group }) => (
        <ModeLink
          key={mode}
          mode={mode}
          label={group || label}
          icon={icon}
          isOpen={group ? group === openGroup : undefined}
        />
      ))}
    </nav>
  );
}
