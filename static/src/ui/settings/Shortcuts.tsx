import { t } from "../../core/i18n";
import { SHORTCUTS, spell } from "../shortcuts";

export function Shortcuts() {
  const anywhere = [
    [t("Search chats and commands"), SHORTCUTS.search],
    [t("New chat"), SHORTCUTS.newChat],
    [t("Go to the message box"), SHORTCUTS.write],
    [t("Previous chat"), SHORTCUTS.previousChat],
    [t("Next chat"), SHORTCUTS.nextChat],
    [t("Delete this chat"), SHORTCUTS.deleteChat],
    [t("Stop the answer"), "Escape"],
    [t("Settings"), SHORTCUTS.settings],
    [t("Show these shortcuts"), SHORTCUTS.shortcuts],
  ];
  const writing = [
    [t("Send"), "Enter"],
    [t("New line"), "Shift+Enter"],
    [t("Edit your last message"), "ArrowUp"],
    [t("Send an edit"), "Mod+Enter"],
    [t("List the slash commands"), "/"],
  ];
  return (
    <>
      <Listed heading={t("Anywhere")} rows={anywhere} />
      <Listed heading={t("While writing")} rows={writing} />
    </>
  );
}

function Listed({ heading, rows }: { heading: string; rows: string[][] }) {
  return (
    <>
      <h3>{heading}</h3>
      <ul class="rows">
        {rows.map(([label, keys = ""]) => (
          <li key={label} class="row">
            {label} <kbd>{spell(keys)}</kbd>
          </li>
        ))}
      </ul>
    </>
  );
}
