import { signal } from "@preact/signals";
import { Folder as ClosedFolder, FolderOpen, Hand } from "lucide";
import type { ComponentChildren } from "preact";
import { titleOf } from "../../chat/conversations";
import {
  activity,
  cursors,
  expanded,
  folders,
  loadMore,
  type Shelf,
  setExpanded,
  shelves,
} from "../../chat/shelves";
import { t } from "../../core/i18n";
import { openChatId } from "../../core/router";
import type { Conversation, Message } from "../../core/types";
import { ActionMenu } from "../widgets/ActionMenu";
import { Icon, Spinner } from "../widgets/Icon";
import { LoadMore } from "../widgets/LoadMore";
import { ChatLink } from "./ChatLink";
import { chatMenu } from "./chatMenu";
import { folderMenu } from "./folderMenu";
import { HoverPreview, previewOnHover } from "./HoverPreview";
import { ageOf, dateGroup } from "./times";

const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 60_000);

/** The archive takes the place of the list while it is shown. */
export const isArchiveShown = signal(false);

export function ChatList() {
  return (
    <nav aria-label={t("Chats")} class="chat-list">
      {isArchiveShown.value ? <Archived /> : <Current />}
      <HoverPreview />
    </nav>
  );
}

function Current() {
  const groups = new Map<string, Conversation[]>();
  for (const chat of shelves.value.get("recent") ?? []) {
    const label = dateGroup(chat.updated_at, now.value);
    if (!groups.get(label)?.push(chat)) groups.set(label, [chat]);
  }
  const pinned = shelves.value.get("pinned");
  const isEmpty = !pinned && groups.size === 0 && folders.value.length === 0;
  return (
    <>
      {isEmpty && <p class="hint">{t("Your chats will be listed here.")}</p>}
      {pinned && (
        <section>
          <h2>{t("Pinned")}</h2>
          <Rows chats={pinned} />
          <More shelf="pinned" />
        </section>
      )}
      {folders.value.length > 0 && (
        <section>
          <h2>{t("Folders")}</h2>
          {folders.value.map((folder) => (
            <FolderRows key={folder.id} shelf={folder.id} name={folder.name}>
              <ActionMenu label={t("Folder options")} actions={() => folderMenu(folder)} />
            </FolderRows>
          ))}
        </section>
      )}
      {[...groups].map(([label, chats]) => (
        <section key={label}>
          <h2>{label}</h2>
          <Rows chats={chats} />
        </section>
      ))}
      <More shelf="recent" />
    </>
  );
}

function Archived() {
  return (
    <section>
      <h2>{t("Archived")}</h2>
      <WholeShelf shelf="archived" whenEmpty={t("You have archived no chats.")} />
    </section>
  );
}

function FolderRows({
  shelf,
  name,
  children,
}: {
  shelf: Shelf;
  name: string;
  children: ComponentChildren;
}) {
  const isExpanded = expanded.value.includes(shelf);
  const inside = isExpanded ? [] : (shelves.value.get(shelf) ?? []);
  const marks = inside.map((chat) => markOf(chat));
  return (
    <div class="folder">
      <div class="chat-row">
        <button
          type="button"
          class="chat-link"
          aria-expanded={isExpanded}
          onClick={() => setExpanded(shelf, !isExpanded)}
        >
          <Icon icon={isExpanded ? FolderOpen : ClosedFolder} />
          <span class="truncate" dir="auto">
            {name}
          </span>
          <Marked mark={MARKS.find((mark) => marks.includes(mark))} />
        </button>
        <span class="row-actions">{children}</span>
      </div>
      {isExpanded && <WholeShelf shelf={shelf} whenEmpty={t("This folder is empty.")} />}
    </div>
  );
}

function WholeShelf({ shelf, whenEmpty }: { shelf: Shelf; whenEmpty: string }) {
  const chats = shelves.value.get(shelf);
  return (
    <>
      {chats ? (
        <Rows chats={chats} />
      ) : (
        cursors.value[shelf] === null && <p class="hint">{whenEmpty}</p>
      )}
      <More shelf={shelf} />
    </>
  );
}

function More({ shelf }: { shelf: Shelf }) {
  const cursor = cursors.value[shelf];
  if (cursor === null) return null;
  return <LoadMore label={t("Older chats")} cursor={cursor ?? ""} load={() => loadMore(shelf)} />;
}

/** The most pressing first. */
const MARKS = ["awaiting_approval", "streaming", "unread"] as const;
type Mark = Message["status"] | "unread" | undefined;

function markOf({ id, is_unread }: Conversation): Mark {
  return activity.value.get(id) ?? (is_unread && id !== openChatId.value ? "unread" : undefined);
}

function Marked({ mark }: { mark: Mark }) {
  if (mark === "streaming") return <Spinner label={t("Answering")} />;
  if (mark === "unread") return <span class="dot" role="img" aria-label={t("Unread")} />;
  if (mark !== "awaiting_approval") return null;
  return (
    <span class="needs-you" role="img" aria-label={t("Needs your approval")}>
      <Icon icon={Hand} />
    </span>
  );
}

function Rows({ chats }: { chats: Conversation[] }) {
  return (
    <ul>
      {chats.map((chat) => (
        <ChatRow
          key={chat.id}
          chat={chat}
          current={chat.id === openChatId.value}
          mark={markOf(chat)}
        />
      ))}
    </ul>
  );
}

/** Since it reads a signal, it is drawn again only when that or a prop changes. */
function ChatRow({ chat, current, mark }: { chat: Conversation; current: boolean; mark: Mark }) {
  const age = ageOf(chat.updated_at, now.value);
  return (
    <li class="chat-row" {...previewOnHover(chat)}>
      <ChatLink id={chat.id} class="chat-link" current={current}>
        <span class="truncate" dir="auto">
          {titleOf(chat)}
        </span>
        {mark ? <Marked mark={mark} /> : <span class="age" aria-hidden="true" data-age={age} />}
      </ChatLink>
      <span class="row-actions">
        <ActionMenu label={t("Chat options")} actions={() => chatMenu(chat)} />
      </span>
    </li>
  );
}
