/** Slash commands in the composer. Text that names no command is an ordinary message. */

import { signal } from "@preact/signals";
import { messageOf } from "../core/errors";
import { openChatId } from "../core/router";
import { type Command, usableCommands } from "../extensions/contributions";
import { draftOf, saveDraft } from "./drafts";

const MOST_SUGGESTIONS = 50;

export interface Suggestion {
  /** What the composer holds once it is chosen. */
  text: string;
  label: string;
  detail: string;
}

/** What the last command said, shown above the composer. */
export const commandReply = signal<{ text: string; isError: boolean } | null>(null);

export function commandIn(text: string): { command: Command; argument: string } | undefined {
  const [, name, argument = ""] = text.match(/^\/(\S+)(?:\s+(.*))?$/s) ?? [];
  const command = usableCommands.value.find((each) => each.name === name?.toLowerCase());
  return command && { command, argument };
}

export async function suggestionsFor(text: string): Promise<Suggestion[]> {
  if (/^\/\S*$/.test(text)) {
    return usableCommands.value
      .filter(({ name }) => name.startsWith(text.slice(1).toLowerCase()))
      .map(({ name, hint, description }) => ({
        text: `/${name}${hint && " "}`,
        label: `/${name} ${hint}`,
        detail: description,
      }));
  }
  const found = commandIn(text);
  const offered = await found?.command.complete(found.argument).catch(console.warn);
  if (!Array.isArray(offered)) return [];
  return offered.slice(0, MOST_SUGGESTIONS).map((each) => {
    const { value = each, label = "" } = Object(each);
    return {
      text: `/${found?.command.name} ${value}`,
      label: `${label || value}`,
      detail: label && label !== value ? `${value}` : "",
    };
  });
}

export async function runCommand({
  command,
  argument,
}: NonNullable<ReturnType<typeof commandIn>>): Promise<void> {
  const chat = openChatId.value;
  const typed = draftOf(chat);
  saveDraft(chat, "");
  try {
    const said = await command.run(argument.trim());
    commandReply.value = typeof said === "string" && said ? { text: said, isError: false } : null;
  } catch (error) {
    commandReply.value = { text: messageOf(error), isError: true };
    if (!draftOf(chat)) saveDraft(chat, typed);
  }
}
