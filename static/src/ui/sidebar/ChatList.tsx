import { useSignal } from "@preact/signals";
import { Hand, Pencil, Trash2 } from "lucide";
import type { ComponentChildren } from "preact";
import {
  conversations,
  deleteConversation,
  loadOlderConversations,
  olderConversations,
  titleOf,
  updateConversation,
} from "../../chat/conversations";
import { unfinished } from "../../chat/messages";
import { chatUrl, navigate, openChatId } from "../../core/router";
import type { Conversation, Message } from "../../core/types";
import { dateGroup } from "../format";
import { drawerOpen, focusComposer } from "../state";
import { bind, useAction } from "../widgets/actions";
import { Icon, IconButton, Spinner } from "../widgets/Icon";
import { LoadMore } from "../widgets/LoadMore";
import { Confirm, Dialog } from "../widgets/Modal";
import { Problem } from "../widgets/Problem";

interface ChatLinkProps {
  id: string | null;
  class: string;
  current?: boolean;
  children: ComponentChildren;
}

export function ChatLink({ id, current, ...rest }: ChatLinkProps) {
  const open = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(id, { mode: null });
    drawerOpen.value = false;
    focusComposer();
  };
  return (
    <a href={chatUrl(id)} aria-current={current ? "page" : undefined} onClick={open} {...rest} />
  );
}

export function ChatList() {
  const groups = new Map<string, Conversation[]>();
  for (const conversation of conversations.value) {
    const label = dateGroup(conversation.updated_at);
    if (!groups.get(label)?.push(conversation)) groups.set(label, [conversation]);
  }
  const activity = new Map(unfinished.value.map((each) => [each.conversation_id, each.status]));
  const cursor = olderConversations.value;
  return (
    <nav aria-label="Chats" class="chat-list">
      {groups.size === 0 && <p class="hint">Your chats will be listed here.</p>}
      {[...groups].map(([label, members]) => (
        <section key={label}>
          <h2>{label}</h2>
          <ul>
            {members.map((each) => (
              <ChatRow
                key={each.id}
                conversation={each}
                current={each.id === openChatId.value}
                status={activity.get(each.id)}
              />
            ))}
          </ul>
        </section>
      ))}
      {cursor && <LoadMore label="Older chats" cursor={cursor} load={loadOlderConversations} />}
    </nav>
  );
}

interface ChatRowProps {
  conversation: Conversation;
  current: boolean;
  status?: Message["status"];
}

function ChatRow({ conversation, current, status }: ChatRowProps) {
  const dialog = useSignal<"rename" | "delete" | null>(null);
  const show = (which: typeof dialog.value) => () => {
    dialog.value = which;
  };
  const { id } = conversation;
  return (
    <li>
      <div class="chat-row">
        <ChatLink id={id} class="chat-link" current={current}>
          <span class="truncate" dir="auto">
            {titleOf(conversation)}
          </span>
          {status === "streaming" && <Spinner label="Answering" />}
          {status === "awaiting_approval" && (
            <span class="needs-you" role="img" aria-label="Needs your approval">
              <Icon icon={Hand} />
            </span>
          )}
        </ChatLink>
        <span class="row-actions">
          <IconButton icon={Pencil} label="Rename" onClick={show("rename")} />
          <IconButton icon={Trash2} label="Delete" onClick={show("delete")} />
        </span>
      </div>
      {dialog.value === "rename" && <Rename conversation={conversation} onClose={show(null)} />}
      {dialog.value === "delete" && (
        <Confirm
          label="Delete this chat?"
          verb="Delete"
          action={() => deleteConversation(id)}
          onClose={show(null)}
        >
          “{titleOf(conversation)}” and all that is in it will be gone for good.
        </Confirm>
      )}
    </li>
  );
}

function Rename({ conversation, onClose }: { conversation: Conversation; onClose(): void }) {
  const title = useSignal(conversation.title);
  const save = useAction(() =>
    updateConversation(conversation.id, { title: title.value.trim() }).then(onClose),
  );
  return (
    <Dialog label="Rename chat" onClose={onClose}>
      <form class="dialog-body stack" onSubmit={save.run}>
        <input
          aria-label="Title"
          dir="auto"
          required
          autofocus
          onFocus={(event) => event.currentTarget.select()}
          {...bind(title)}
        />
        <Problem text={save.error} />
        <div class="buttons">
          <button type="submit" class="button primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
