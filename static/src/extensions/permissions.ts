/**
 * What a manifest allows. The page enforces these; the Worker runs them too, only so that an
 * author gets the error where the call was made.
 */

import { directionOf, matches } from "../bus/routes";
import type { Manifest } from "../core/types";

const EVENT_NAME = /^[\w.:-]{1,200}$/;
const EVENT_PATTERN = /^[\w.:-]{0,200}\*?$/;
const ACTS_FOR_USER = ["chat.message.send", "chat.message.retry"];
/** The page's own statements, which other extensions rely on. */
const CORE_EVENTS = ["tool.*", "extension.*", "surface.*", "model.selected"];

function missing({ id }: Manifest, permission: string): Error {
  return new Error(`${id} needs the permission "${permission}".`);
}

export function checkSubscribe(manifest: Manifest, pattern: string): void {
  if (!EVENT_PATTERN.test(pattern)) throw new Error("An event pattern is a name, or ends in *.");
  if (!manifest.permissions.some((granted) => covers(granted, pattern))) {
    throw missing(manifest, `events:${pattern}`);
  }
}

const covers = (permission: string, pattern: string) =>
  permission.startsWith("events:") && matches(permission.slice("events:".length), pattern);

/** Whether a `tool.result.*` belongs to the extension is for whoever holds its calls to say. */
export function checkPublish(manifest: Manifest, name: string): void {
  if (!EVENT_NAME.test(name)) throw new Error("An event name is letters, digits and . : _ -");
  checkSubscribe(manifest, name);
  if (ACTS_FOR_USER.includes(name)) {
    if (!manifest.permissions.includes("chat:send")) throw missing(manifest, "chat:send");
  } else if (!matches("tool.result.*", name)) {
    const open = ["local", "both"].includes(directionOf(name));
    if (!open || CORE_EVENTS.some((pattern) => matches(pattern, name))) {
      throw new Error(`An extension cannot publish ${name}.`);
    }
  }
}

export function checkTool({ id, tools }: Manifest, name: string): void {
  if (!tools.some((tool) => tool.name === name)) {
    throw new Error(`${id} does not declare the tool "${name}".`);
  }
}
