/** Reads come from a copy, so that they can be synchronous. */

import { need } from "../permissions";
import type { Data, StorageArea } from "../protocol";
import type { Link } from "./link";

type Changes = Record<string, Data>;

export class Area {
  /** As JSON text, so that changing what was read changes nothing here. */
  #values = new Map<string, string>();
  #listeners = new Set<(keys: string[]) => unknown>();

  constructor(
    private link: Link,
    private area: StorageArea,
    stored: Changes,
  ) {
    this.absorb(stored);
  }

  readonly api: Switchboard.Storage = {
    get: (key, fallback) => {
      const text = this.#permitted().get(`${key}`);
      return text === undefined ? fallback : JSON.parse(text);
    },
    set: (key, value) => this.#write({ [key]: value ?? null }),
    remove: (key) => this.#write({ [key]: null }),
    onChange: (handler) => {
      this.#permitted();
      this.#listeners.add(handler);
      return () => void this.#listeners.delete(handler);
    },
    keys: () => [...this.#permitted().keys()],
    clear: () => this.#write(Object.fromEntries(this.api.keys().map((key) => [key, null]))),
    getItem: (key) => {
      const value = this.api.get(key, null);
      return value === null || typeof value === "string" ? value : JSON.stringify(value);
    },
    setItem: (key, value) => void this.api.set(key, `${value}`).catch(this.link.report),
    removeItem: (key) => void this.api.remove(key).catch(this.link.report),
  };

  readonly update: Switchboard.UserStorage["update"] = async (changes, revisions) => {
    const before = new Map(Object.keys(changes).map((key) => [key, this.#values.get(key)]));
    if (!(await this.link.request("store.update", changes, revisions))) return false;
    // Word of a later write can overtake the reply.
    const isUntouched = ([key]: [string, Data]) => this.#values.get(key) === before.get(key);
    this.absorb(Object.fromEntries(Object.entries(changes).filter(isUntouched)));
    return true;
  };

  /** What was written somewhere else. */
  hear(changes: Changes): void {
    this.absorb(changes);
    for (const listener of this.#listeners)
      Promise.resolve(Object.keys(changes)).then(listener).catch(this.link.report);
  }

  /** A null removes its key. */
  absorb(changes: Changes): void {
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) this.#values.delete(key);
      else this.#values.set(key, JSON.stringify(value));
    }
  }

  #permitted(): Map<string, string> {
    need(this.link.manifest, `storage:${this.area}`);
    return this.#values;
  }

  #write(changes: Changes): Promise<void> {
    const before = Object.keys(changes).map((key) => [key, this.api.get(key, null)] as const);
    const stored = this.link.request("store", this.area, changes);
    this.absorb(changes);
    return stored.catch((error) => {
      const isUntouched = (key: string) =>
        (this.#values.get(key) ?? "null") === JSON.stringify(changes[key]);
      this.absorb(Object.fromEntries(before.filter(([key]) => isUntouched(key))));
      throw error;
    });
  }
}
