import { useSignal } from "@preact/signals";
import { X } from "lucide";
import { useEffect, useId } from "preact/hooks";
import { commandReply, type Suggestion, suggestionsFor } from "../../chat/commands";
import { t } from "../../core/i18n";
import { usableCommands } from "../../extensions/contributions";
import { isComposing } from "../keys";
import { IconButton } from "../widgets/Icon";

/** Completion for the composer. `choose` replaces its text. */
export function useCommandMenu(text: string, choose: (text: string) => void) {
  const id = useId();
  const found = useSignal<{ text: string; suggestions: Suggestion[] }>({ text, suggestions: [] });
  const active = useSignal(0);
  useEffect(() => {
    let isCurrent = true;
    const isCommand = text.startsWith("/");
    if (!isCommand && found.peek().suggestions.length === 0) return;
    void (isCommand ? suggestionsFor(text) : Promise.resolve([])).then((suggestions) => {
      if (!isCurrent) return;
      // An extension that loads meanwhile must not move the selection.
      const before =
        found.peek().text === text ? found.peek().suggestions[active.peek()] : undefined;
      const wanted = (before?.text ?? text).trim();
      found.value = { text, suggestions };
      active.value = Math.max(
        0,
        suggestions.findIndex((each) => each.text.trim() === wanted),
      );
    });
    return () => {
      isCurrent = false;
    };
  }, [text, usableCommands.value]);
  useEffect(() => {
    document.getElementById(`${id}-${active.value}`)?.scrollIntoView({ block: "nearest" });
  }, [active.value]);

  const { suggestions } = found.value;
  /** True if the menu took the key. */
  const onKeyDown = (event: KeyboardEvent): boolean => {
    const chosen = suggestions[active.value];
    // A menu that has not caught up with the typing must not steer it.
    if (!chosen || found.value.text !== text || isComposing(event) || event.shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) active.value = (active.value + step + suggestions.length) % suggestions.length;
    else if (event.key === "Escape") found.value = { text, suggestions: [] };
    else if (event.key === "Tab" && chosen.text !== text) choose(chosen.text);
    else if (event.key === "Enter" && chosen.text.trim() !== text.trim()) choose(chosen.text);
    else return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  };
  const isOpen = suggestions.length > 0;
  const menu = isOpen && (
    <div class="command-menu" id={id} role="listbox" aria-label={t("Commands")}>
      {suggestions.map((suggestion, index) => (
        <div
          key={suggestion.text}
          id={`${id}-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={index === active.value}
          onPointerDown={(event) => event.preventDefault()}
          onPointerUp={() => choose(suggestion.text)}
        >
          <span class="truncate">{suggestion.label}</span>
          <span class="hint truncate">{suggestion.detail}</span>
        </div>
      ))}
    </div>
  );
  const boxProps = isOpen
    ? { "aria-controls": id, "aria-activedescendant": `${id}-${active.value}` }
    : {};
  return { menu, onKeyDown, boxProps };
}

export function CommandReply() {
  const reply = commandReply.value;
  if (!reply) return null;
  const dismiss = () => {
    commandReply.value = null;
  };
  return (
    <div
      class={`command-reply ${reply.isError ? "bad" : ""}`}
      role={reply.isError ? "alert" : "status"}
    >
      <p>{reply.text}</p>
      <IconButton icon={X} label={t("Dismiss")} onClick={dismiss} />
    </div>
  );
}
