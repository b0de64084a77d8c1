/** The files of messages that are still being written. Those that have arrived survive a reload. */

import { batch, type Signal, signal } from "@preact/signals";
import { ApiError, api } from "../core/api";
import { messageOf } from "../core/errors";
import { t } from "../core/i18n";
import { newId } from "../core/ids";
import { forget, recall, remember } from "../core/storage";
import { toast } from "../core/toasts";
import type { FilePart, Message } from "../core/types";
import { type Uploaded, upload } from "./uploads";

const MOST_FILES = 20;
const LARGEST_MIB = 50;

/** `place` keeps the order in which files were chosen, whichever arrives first. */
type Held = Uploaded & { place?: number };

export interface Pending {
  key: string;
  place: number;
  file: File;
  progress: Signal<number>;
  error: Signal<{ text: string; mayRetry: boolean } | null>;
  cancel: AbortController;
  tray: Tray;
}

const pending = signal<Pending[]>([]);
let lastPlace = Date.now();

export class Tray {
  private readonly held: Signal<Held[]>;

  constructor(
    private readonly key: string,
    private readonly initial: FilePart[],
  ) {
    this.held = signal(recall<Held[]>(key) ?? initial);
  }

  get files(): Uploaded[] {
    return this.held.value;
  }

  get pending(): Pending[] {
    return pending.value.filter(({ tray }) => tray === this);
  }

  get isEmpty(): boolean {
    return this.files.length + this.pending.length === 0;
  }

  /** Why the message cannot go yet. It never goes without a file that its writer sees on it. */
  get obstacle(): string | null {
    if (this.pending.some(({ error }) => error.value)) {
      return t("Remove the files that could not be attached, then send.");
    }
    return this.pending.length > 0 ? t("Wait until the files have been read, then send.") : null;
  }

  attach(files: File[]): void {
    const room = Math.max(0, MOST_FILES - this.files.length - this.pending.length);
    if (files.length > room) toast(t("A message can hold at most {n} files.", { n: MOST_FILES }));
    for (const file of files.slice(0, room)) {
      const entry: Pending = {
        key: newId(),
        place: ++lastPlace,
        file,
        progress: signal(0),
        error: signal(null),
        cancel: new AbortController(),
        tray: this,
      };
      pending.value = [...pending.value, entry];
      void start(entry);
    }
  }

  add(files: Held[]): void {
    const others = this.held.value.filter(({ id }) => !files.some((file) => file.id === id));
    this.store([...others, ...files].sort((a, b) => (a.place ?? 0) - (b.place ?? 0)));
  }

  remove(id: string): void {
    const isUpload = this.held.value.some((file) => file.id === id && file.place);
    this.store(this.files.filter((file) => file.id !== id));
    // If this fails, the server sweeps it up later.
    if (isUpload) api("DELETE", `/files/${id}`).catch(() => {});
  }

  /** Empties the tray into a message. */
  take(): FilePart[] {
    const { files } = this;
    this.held.value = this.initial;
    forget(this.key);
    return files;
  }

  discard(): void {
    for (const entry of this.pending) dismiss(entry);
    for (const { id } of this.files) this.remove(id);
    this.take();
  }

  moveTo(other: Tray): void {
    other.add(this.take());
    for (const entry of this.pending) entry.tray = other;
    pending.value = [...pending.value];
  }

  private store(files: Held[]): void {
    this.held.value = files;
    if (files.length + this.initial.length > 0) remember(this.key, files);
    else forget(this.key);
  }
}

export async function start(entry: Pending): Promise<void> {
  const { file, place, progress, error, cancel } = entry;
  if (file.size > LARGEST_MIB << 20) {
    const text = t("This file is larger than {n} MiB.", { n: LARGEST_MIB });
    error.value = { text, mayRetry: false };
    return;
  }
  error.value = null;
  progress.value = 0;
  try {
    const uploaded = await upload(file, cancel.signal, (share) => {
      progress.value = share;
    });
    batch(() => {
      entry.tray.add([{ ...uploaded, place }]);
      dismiss(entry);
    });
  } catch (failure) {
    const isFinal = failure instanceof ApiError && [413, 422].includes(failure.status);
    error.value = { text: messageOf(failure), mayRetry: !isFinal };
  }
}

export function dismiss(entry: Pending): void {
  entry.cancel.abort();
  pending.value = pending.value.filter((other) => other !== entry);
}

const trays = new Map<string, Tray>();

function trayAt(key: string, initial: FilePart[] = []): Tray {
  const tray = trays.get(key) ?? new Tray(key, initial);
  trays.set(key, tray);
  return tray;
}

/** The files of a chat's draft. A null chat is the one that has not started. */
export const trayOf = (chat: string | null) => trayAt(`draft-files:${chat ?? "new"}`);

export const filesOf = ({ parts }: Message) => parts.filter((part) => part.type === "file");

/** The files of a question that is being edited, which begin as its own. */
export const editTrayOf = (message: Message) =>
  trayAt(`draft-files:edit:${message.id}`, filesOf(message));

addEventListener("beforeunload", (event) => {
  if (pending.value.some(({ error }) => !error.value)) event.preventDefault();
});
