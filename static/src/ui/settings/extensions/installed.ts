import { useEffect, useRef } from "preact/hooks";
import { connection, events } from "../../../bus/socket";
import { useList } from "../../widgets/loading";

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
  const list = useList<Installed>("/extensions?all=true");
  useEffect(() => events.on("extension.changed", list.reload), []);
  // A change may have been missed until the socket opened, even the first time.
  const isOpen = connection.value === "open";
  const wasOpen = useRef(isOpen);
  useEffect(() => {
    if (isOpen && !wasOpen.current) void list.reload();
    wasOpen.current = isOpen;
  }, [isOpen]);
  return list;
}
