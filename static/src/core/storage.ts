/** What this browser remembers for the signed-in user. */

import { boot } from "./boot";

const PREFIX = `switchboard:${boot.base}:${boot.user.id}:`;

export const storageKey = (key: string) => PREFIX + key;

export function recall<T>(key: string): T | null {
  return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
}

export function remember(key: string, value: unknown): void {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch (error) {
    // A full store must not stop a message from being sent.
    console.warn(`Could not store ${key}`, error);
  }
}

export function forget(key: string): void {
  localStorage.removeItem(PREFIX + key);
}

export function keysUnder(prefix: string): string[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX + prefix))
    .map((key) => key.slice(PREFIX.length));
}
