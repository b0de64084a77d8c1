import type { ChainedCommands, Editor } from "@tiptap/core";
import {
  Bold,
  BookMarked,
  Code,
  type IconNode,
  Italic,
  Link,
  List,
  ListChecks,
  ListOrdered,
  Quote,
  Redo2,
  SquareCode,
  Strikethrough,
  Table,
  Undo2,
} from "lucide";
import { Button, Icon, IconButton } from "../../../_desk/src/widgets";
import type { Sheet } from "../sheet";
import { editCitation, editLink } from "./dialogs";

type Command = (chain: ChainedCommands) => ChainedCommands;

const LEVELS = [1, 2, 3, 4, 5, 6] as const;
const TOGGLES: [label: string, icon: IconNode, type: string, command: Command][] = [
  ["Bold", Bold, "bold", (chain) => chain.toggleBold()],
  ["Italic", Italic, "italic", (chain) => chain.toggleItalic()],
  ["Strike through", Strikethrough, "strike", (chain) => chain.toggleStrike()],
  ["Code", Code, "code", (chain) => chain.toggleCode()],
  ["Bulleted list", List, "bulletList", (chain) => chain.toggleBulletList()],
  ["Numbered list", ListOrdered, "orderedList", (chain) => chain.toggleOrderedList()],
  ["Task list", ListChecks, "taskList", (chain) => chain.toggleTaskList()],
  ["Quote", Quote, "blockquote", (chain) => chain.toggleBlockquote()],
  ["Code block", SquareCode, "codeBlock", (chain) => chain.toggleCodeBlock()],
];
const IN_TABLE: Record<string, Command> = {
  "Add row": (chain) => chain.addRowAfter(),
  "Add column": (chain) => chain.addColumnAfter(),
  "Delete row": (chain) => chain.deleteRow(),
  "Delete column": (chain) => chain.deleteColumn(),
  "Delete table": (chain) => chain.deleteTable(),
};

function Style({ editor, level }: { editor: Editor; level: number }) {
  function choose(event: Event): void {
    const level = LEVELS[Number((event.currentTarget as HTMLSelectElement).value) - 1];
    const chain = editor.chain().focus();
    (level ? chain.setHeading({ level }) : chain.setParagraph()).run();
  }
  return (
    <select aria-label="Style" value={level} onChange={choose}>
      <option value={0}>Text</option>
      {LEVELS.map((each) => (
        <option key={each} value={each}>
          Heading {each}
        </option>
      ))}
    </select>
  );
}

export function Toolbar({ sheet }: { sheet: Sheet }) {
  const { editor } = sheet;
  const { $from } = sheet.shown.value.selection;
  const run = (command: Command) => () => {
    editor.view.focus();
    command(editor.chain()).run();
  };
  return (
    <>
      <fieldset class="ar-bar ar-tools" aria-label="Formatting">
        <Style editor={editor} level={$from.parent.attrs.level ?? 0} />
        {TOGGLES.map(([label, icon, type, command]) => (
          <button
            key={type}
            type="button"
            class="icon-button"
            aria-label={label}
            title={label}
            aria-pressed={editor.isActive(type)}
            onClick={run(command)}
          >
            <Icon icon={icon} />
          </button>
        ))}
        <IconButton icon={Link} label="Link" onClick={() => editLink(sheet)} />
        <IconButton icon={BookMarked} label="Cite" onClick={() => editCitation(sheet)} />
        <IconButton icon={Table} label="Table" onClick={run((chain) => chain.insertTable())} />
        <IconButton icon={Undo2} label="Undo" onClick={run((chain) => chain.undo())} />
        <IconButton icon={Redo2} label="Redo" onClick={run((chain) => chain.redo())} />
      </fieldset>
      {editor.isActive("table") && (
        <div class="ar-anchor">
          <fieldset class="ar-bar ar-tools" aria-label="In this table">
            {Object.entries(IN_TABLE).map(([label, command]) => (
              <Button key={label} onClick={run(command)}>
                {label}
              </Button>
            ))}
          </fieldset>
        </div>
      )}
    </>
  );
}
