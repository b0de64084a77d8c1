/** What running extensions have added to the page. The page's components draw from these. */

import { computed, signal } from "@preact/signals";
import type { Data } from "./protocol";

export class Contributions<T> {
  readonly all = signal<T[]>([]);

  /** Returns the function that removes it. */
  add(item: T): () => void {
    this.all.value = [...this.all.peek(), item];
    return () => {
      this.all.value = this.all.peek().filter((other) => other !== item);
    };
  }
}

export interface Placement {
  extension: string;
  holder: HTMLElement;
}

const places = new Map<string, Contributions<Placement>>();

/** Each message has a place of its own, so that drawing under one does not redraw them all. */
export function place(
  how: "inject" | "replace",
  region: string,
  messageId = "",
): Contributions<Placement> {
  const name = `${how} ${region} ${messageId}`;
  if (!places.has(name)) places.set(name, new Contributions());
  return places.get(name) as Contributions<Placement>;
}

/** What replaces the whole sidebar takes the place of its content, and leaves the way back. */
export const replacementOf = (region: string) =>
  place("replace", region).all.value.at(-1) ??
  (region === "sidebar-content" ? place("replace", "sidebar").all.value.at(-1) : undefined);

export interface Command {
  extension: string;
  /** A user's own extension never takes a name from one of the server's. */
  isOwn: boolean;
  name: string;
  description: string;
  hint: string;
  run(argument: string): Promise<unknown>;
  complete(typed: string): Promise<Data>;
}

export const commands = new Contributions<Command>();

export const usableCommands = computed(() => {
  const byName = new Map<string, Command>();
  const ranked = commands.all.value.toSorted(
    (a, b) => +a.isOwn - +b.isOwn || a.extension.localeCompare(b.extension),
  );
  for (const command of ranked) if (!byName.has(command.name)) byName.set(command.name, command);
  return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name));
});

export interface Drawn extends Placement {
  release(): void;
}

export interface Renderer {
  /** As in `block mermaid`, `inline $`, `table` or `tool EXTENSION/NAME`. */
  subject: string;
  isOwn: boolean;
  /** The marker that closes an inline span. */
  close?: string;
  draw(what: unknown): Promise<Drawn | null>;
}

export const renderers = new Contributions<Renderer>();

export const renderersOf = (subject: string) =>
  renderers.all.value
    .filter((each) => each.subject === subject)
    .sort((a, b) => +a.isOwn - +b.isOwn);

const markerText = computed(() => {
  const inline = renderers.all.value
    .filter(({ close }) => close)
    .toSorted((a, b) => +b.isOwn - +a.isOwn);
  return JSON.stringify(
    Object.fromEntries(
      inline.map(({ subject, close }) => [subject.slice("inline ".length), close]),
    ),
  );
});

/** Closers by opener. It changes only when they do, because every message is then parsed again. */
export const markers = computed<Record<string, string>>(() => JSON.parse(markerText.value));
