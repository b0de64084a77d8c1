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
import { chatUrl, isSafeMode, openChatId, openMode, setMode } from "../../core/router";
import { modes } from "../../extensions/loader";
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

function ModeLink({ mode, label, icon }: { mode: string | null; label: string; icon: string }) {
  const open = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setMode(mode);
    drawerOpen.value = false;
  };
  return (
    <a
      href={chatUrl(openChatId.value, mode)}
      aria-current={mode === openMode.value ? "page" : undefined}
      onClick={open}
    >
      <Icon icon={ICONS.get(icon) ?? LayoutGrid} />
      <span class="truncate">{label}</span>
    </a>
  );
}

export function ModeSelector() {
  if (isSafeMode) {
    return (
      <p class="modes hint">
        <span>
          Safe mode: no extension is loaded. <a href={location.pathname}>Leave</a>
        </span>
      </p>
    );
  }
  const offered = modes();
  if (offered.length === 0) return null;
  return (
    <nav class="modes" aria-label="Modes">
      <ModeLink mode={null} label="Chat" icon="chat" />
      {offered.map(({ mode, label, icon }) => (
        <ModeLink key={mode} mode={mode} label={label} icon={icon} />
      ))}
    </nav>
  );
}
