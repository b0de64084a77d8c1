import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { connection, events } from "../../../bus/socket";
import { fetchAll } from "../../../core/api";
import { messageOf } from "../../../core/errors";

export type Value = boolean | string | number | null;

export interface Setting {
  type: "boolean" | "string" | "number" | "choice" | "secret";
  label: string;
  description: string;
  default: Value;
  choices: string[];
  multiline: boolean;
  scope: "user" | "admin";
}

export interface Described {
  manifest: {
    name: string;
    version: string;
    author: string;
    description: string;
    settings: Record<string, Setting>;
  };
  claims: string[];
  warning: string | null;
}

export interface Installed extends Described {
  id: string;
  key: string;
  is_system: boolean;
  is_own: boolean;
  is_enabled: boolean;
  problem: string | null;
  notice: string | null;
  settings: Record<string, Value>;
  secrets: Record<string, boolean>;
}

/** Every extension that the user has, on or off, kept current. Null until they have loaded. */
export function useInstalled() {
  const items = useSignal<Installed[] | null>(null);
  const error = useSignal<string | null>(null);
  const newest = useRef(Promise.resolve());

  function reload(): Promise<void> {
    const request: Promise<void> = fetchAll<Installed>("/extensions?all=true").then(
      (found) => settle(found, null),
      (failure) => settle(items.peek(), messageOf(failure)),
    );
    /** An overtaken request waits for the newest, so that its caller sees a current list. */
    async function settle(found: Installed[] | null, problem: string | null): Promise<void> {
      if (newest.current !== request) return newest.current;
      items.value = found;
      error.value = problem;
    }
    newest.current = request;
    return request;
  }

  useEffect(() => events.on("extension.changed", reload), []);
  // Runs at once, and again after an outage, when a change may have been missed.
  useEffect(
    () =>
      connection.subscribe((state) => {
        if (state === "open" || !items.peek()) reload();
      }),
    [],
  );
  return { items: items.value, error: error.value, reload };
}
