import { useSignal } from "@preact/signals";
import { Archive, type IconNode, MessageSquare, Search, X } from "lucide";
import type { ComponentProps } from "preact";
import { useEffect } from "preact/hooks";
import { conversations, titleOf } from "../../chat/conversations";
import { t, tn } from "../../core/i18n";
import { openMessage } from "../../core/router";
import { hasEveryWord } from "../format";
import { isComposing } from "../keys";
import { openChat } from "../sidebar/ChatLink";
import { ageOf } from "../sidebar/times";
import { drawerOpen, isPaletteOpen, narrow } from "../state";
import { type Action, Keys, perform } from "../widgets/ActionMenu";
import { Highlighted } from "../widgets/Highlighted";
import { Icon, IconButton } from "../widgets/Icon";
import { LoadMore } from "../widgets/LoadMore";
import { Modal } from "../widgets/Modal";
import { Problem } from "../widgets/Notice";
import { commands } from "./commands";
import { type Hit, piecesOf, useHits } from "./hits";
import { Preview } from "./Preview";

const RECENT_CHATS = 6;
const MOST_COMMANDS_BEFORE_HITS = 4;

interface Choice extends Action {
  key: string;
  /** As `piecesOf` gives them. */
  snippet?: string[];
  /** The snippet is the title. */
  isTitle?: boolean;
  time?: string;
  preview?: ComponentProps<typeof Preview>;
}

function close(): void {
  isPaletteOpen.value = false;
}

const chatIcon = (isArchived: boolean): IconNode => (isArchived ? Archive : MessageSquare);

function recentChats(): Choice[] {
  return conversations.value
    .filter((chat) => !chat.is_temporary && !chat.is_archived)
    .slice(0, RECENT_CHATS)
    .map((chat) => ({
      key: chat.id,
      label: titleOf(chat),
      icon: MessageSquare,
      time: chat.updated_at,
      preview: { chat: chat.id, title: chat.title, tags: chat.tags },
      run: () => openChat(chat.id),
    }));
}

function choiceOf(hit: Hit): Choice {
  const snippet = piecesOf(hit);
  const message = hit.type === "message" ? hit.id : null;
  const words = snippet.filter((_, index) => index % 2);
  return {
    key: hit.id,
    label: hit.title || t("Untitled chat"),
    icon: chatIcon(hit.is_archived),
    snippet,
    isTitle: !message,
    time: hit.created_at,
    preview: { chat: hit.conversation_id, title: hit.title, message, words },
    run: () =>
      message ? openMessage(hit.conversation_id, message) : openChat(hit.conversation_id),
  };
}

function matchingCommands(typed: string): Choice[] {
  return commands()
    .filter(({ label, topics = "" }) => hasEveryWord(`${label} ${topics}`, typed))
    .map((command) => ({ ...command, key: command.label }));
}

function choose(choice: Choice): void {
  close();
  drawerOpen.value = false;
  // Once the palette has handed the focus back, so that the choice can move it on.
  setTimeout(() => perform(choice));
}

export function Palette() {
  const typed = useSignal("");
  const activeKey = useSignal<string | null>(null);
  const query = typed.value.trim();
  const onlyCommands = query.startsWith(">");
  const searched = onlyCommands ? "" : query;
  const found = useHits(searched);
  const isSettled = found.query === searched;
  const offered = matchingCommands(query.replace(/^>/, ""));
  const choices = searched
    ? [...offered.slice(0, MOST_COMMANDS_BEFORE_HITS), ...found.results.map(choiceOf)]
    : [...(onlyCommands ? [] : recentChats()), ...offered];
  // Enter must not delete a chat because its name was searched for.
  const first = choices.findIndex((choice) => onlyCommands || !choice.isDangerous);
  const chosen = choices.findIndex(({ key }) => key === activeKey.value);
  const active = chosen < 0 ? first : chosen;
  const preview = choices[active]?.preview;
  useEffect(() => {
    document.getElementById(`choice-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active, found.query]);

  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || isComposing(event)) return;
    event.preventDefault();
    const choice = choices[Math.min(Math.max(active + step, 0), choices.length - 1)];
    if (step !== 0) activeKey.value = choice?.key ?? null;
    else if (choice && active >= 0 && (isSettled || !choice.snippet)) choose(choice);
  };
  return (
    <Modal label={t("Search and commands")} class="palette" onClose={close}>
      <div class="model-search">
        <Icon icon={Search} />
        <input
          type="text"
          role="combobox"
          dir="auto"
          aria-label={t("Search chats and commands")}
          aria-expanded={choices.length > 0}
          aria-controls="choices"
          aria-activedescendant={active >= 0 ? `choice-${active}` : undefined}
          placeholder={t("Search chats, or type > for commands")}
          autocomplete="off"
          maxLength={500}
          onKeyDown={onKeyDown}
          onInput={(event) => {
            typed.value = event.currentTarget.value;
            activeKey.value = null;
          }}
        />
        <IconButton icon={X} label={t("Close")} onClick={close} />
      </div>
      <div class="palette-panes">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
        <div class="scroller" tabIndex={0}>
          <div id="choices" role="listbox" aria-label={t("Results")} hidden={choices.length === 0}>
            {choices.map((choice, index) => (
              <Option
                key={choice.key}
                choice={choice}
                index={index}
                isActive={index === active}
                activate={() => {
                  activeKey.value = choice.key;
                }}
              />
            ))}
          </div>
          {found.next_cursor && (
            <LoadMore
              key={found.query}
              label={t("More results")}
              cursor={found.next_cursor}
              load={found.loadMore}
            />
          )}
          <Problem text={found.error} />
          <p
            role="status"
            class={choices.length && !found.is_indexing ? "visually-hidden" : "hint"}
          >
            {query &&
              isSettled &&
              !found.error &&
              (choices.length > 0 || !found.next_cursor) &&
              statusOf(query, choices.length, found.is_indexing)}
          </p>
        </div>
        {!narrow.value && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
          <section class="scroller" tabIndex={0} aria-label={t("Preview")}>
            {preview && <Preview {...preview} />}
          </section>
        )}
      </div>
    </Modal>
  );
}

function statusOf(query: string, count: number, isIndexing = false): string {
  if (isIndexing) return t("Some chats are still being indexed, so results may be missing.");
  return count
    ? tn("{count} result", "{count} results", count)
    : t("Nothing matches “{query}”.", { query });
}

interface OptionProps {
  choice: Choice;
  index: number;
  isActive: boolean;
  activate(): void;
}

function Option({ choice, index, isActive, activate }: OptionProps) {
  const { snippet, isTitle, time, keys } = choice;
  return (
    <button
      type="button"
      role="option"
      id={`choice-${index}`}
      tabIndex={-1}
      aria-selected={isActive}
      onPointerMove={({ movementX, movementY }) => (movementX || movementY) && activate()}
      onClick={() => choose(choice)}
    >
      <Icon icon={choice.icon} />
      <span class="two-lines">
        <span class="truncate" dir="auto">
          {snippet && isTitle ? <Highlighted pieces={snippet} /> : choice.label}
        </span>
        {snippet && !isTitle && (
          <span class="hint snippet" dir="auto">
            <Highlighted pieces={snippet} />
          </span>
        )}
      </span>
      {time && <span class="age" aria-hidden="true" data-age={ageOf(time)} />}
      {keys && <Keys keys={keys} />}
    </button>
  );
}
