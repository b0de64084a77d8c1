/** An extension's stored keys, named after its `key` so that one with the same id inherits nothing. */

import { events, onReconnect } from "../../bus/socket";
import { ApiError, api } from "../../core/api";
import { newId } from "../../core/ids";
import { storageKey } from "../../core/storage";
import type { Data, StorageArea } from "../protocol";
import type { ExtensionHost } from "./host";

type Values = Record<string, Data>;

// Browsers give a site about five million characters, and unsent messages need room too.
const MOST_LOCAL_CHARACTERS = 250_000;

export class Storage {
  #writer = newId();
  #undo: (() => void)[] = [];
  #userKeys = new Set<string>();
  /** Writes that wait for the one on its way, and then go together. */
  #queued: { values: Values; sent: Promise<void> } | undefined;
  #sending: Promise<unknown> = Promise.resolve();

  constructor(private host: ExtensionHost) {}

  async open(): Promise<Record<StorageArea, Values>> {
    const { permissions } = this.host.extension.manifest;
    const user = permissions.includes("storage:user") ? await this.#openUser() : {};
    return { user, local: permissions.includes("storage:local") ? this.#openLocal() : {} };
  }

  write(area: StorageArea, changes: Values): Promise<void> | undefined {
    if (area === "local") return void this.#writeLocal(changes);
    this.#queued ??= { values: {}, sent: this.#sending.then(() => this.#sendQueued()) };
    this.#queued.values = { ...this.#queued.values, ...changes };
    this.#sending = this.#queued.sent.catch(() => {});
    return this.#queued.sent;
  }

  async update(values: Values, revisions: Values): Promise<boolean> {
    await this.#sending;
    try {
      await api("POST", this.#path, { values, revisions, writer: this.#writer });
      for (const key of Object.keys(values)) this.#userKeys.add(key);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      this.host.peer.notify("stored", "user", await this.#fetchUser());
      return false;
    }
  }

  close(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }

  get #prefix(): string {
    return storageKey(`extensions::${this.host.extension.key}::`);
  }

  get #path(): string {
    return `/extensions/${this.host.extension.id}/storage`;
  }

  #localTexts(): Map<string, string> {
    const own = Object.entries(localStorage).filter(([key]) => key.startsWith(this.#prefix));
    return new Map(own.map(([key, text]) => [key.slice(this.#prefix.length), text]));
  }

  #openLocal(): Values {
    const hear = ({ key, newValue }: StorageEvent) => {
      if (!key?.startsWith(this.#prefix)) return;
      this.host.peer.notify("stored", "local", {
        [key.slice(this.#prefix.length)]: JSON.parse(newValue ?? "null"),
      });
    };
    addEventListener("storage", hear);
    this.#undo.push(() => removeEventListener("storage", hear));
    if (this.host.state === "stopped") this.close();
    return Object.fromEntries(
      [...this.#localTexts()].map(([key, text]) => [key, JSON.parse(text)]),
    );
  }

  #writeLocal(changes: Values): void {
    const after = this.#localTexts();
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) after.delete(key);
      else after.set(key, JSON.stringify(value));
    }
    const size = [...after].reduce(
      (sum, [key, text]) => sum + this.#prefix.length + key.length + text.length,
      0,
    );
    if (size > MOST_LOCAL_CHARACTERS) {
      throw new Error(
        `An extension may keep ${MOST_LOCAL_CHARACTERS.toLocaleString("en")} characters in the browser.`,
      );
    }
    for (const key of Object.keys(changes)) {
      const text = after.get(key);
      if (text === undefined) localStorage.removeItem(this.#prefix + key);
      else localStorage.setItem(this.#prefix + key, text);
    }
  }

  async #openUser(): Promise<Values> {
    const missed: Values[] = [];
    let hear = (values: Values): unknown => missed.push(values);
    this.#undo.push(
      events.on<{ id: string; writer: string; values: Values }>(
        "extension.storage",
        ({ id, writer, values }) => {
          if (id !== this.host.extension.id) return;
          for (const key of Object.keys(values)) this.#userKeys.add(key);
          if (writer !== this.#writer) hear(values);
        },
      ),
      onReconnect(() => this.#fetchUser().then(hear, console.warn)),
    );
    const values = await this.#fetchUser();
    hear = (changes) => this.host.peer.notify("stored", "user", changes);
    return Object.fromEntries([values, ...missed].flatMap(Object.entries));
  }

  /** With a null for each key that has gone since the last time. */
  async #fetchUser(): Promise<Values> {
    const { values } = await api<{ values: Values }>("GET", this.#path);
    const gone = Object.fromEntries([...this.#userKeys].map((key) => [key, null]));
    this.#userKeys = new Set(Object.keys(values));
    return { ...gone, ...values };
  }

  #sendQueued(): Promise<void> {
    const values = this.#queued?.values;
    this.#queued = undefined;
    return api("POST", this.#path, { values, writer: this.#writer });
  }
}
