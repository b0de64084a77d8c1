/**
 * What a manifest allows. The page enforces this; the extension's side runs it too, only so that an
 * author gets the error where the call was made.
 */

import { directionOf, matches } from "../bus/routes";
import type { Manifest } from "../core/types";
import type { Data } from "./protocol";

const EVENT_NAME = /^[\w.:-]{1,200}$/;
const EVENT_PATTERN = /^[\w.:-]{0,200}\*?$/;
const ACTS_FOR_USER = ["chat.message.send", "chat.message.retry"];
/** The page's own statements, which other extensions rely on. */
const CORE_EVENTS = ["chat.*", "tool.*", "extension.*", "surface.*", "model.*", "settings.*"];
/** Tells an extension of its own settings, so it needs no permission. */
export const OWN_EVENT = "settings.changed";

function missing({ id }: Manifest, permission: string): Error {
  return new Error(`${id} needs the permission "${permission}".`);
}

export function need(manifest: Manifest, permission: string): void {
  if (!manifest.permissions.includes(permission)) throw missing(manifest, permission);
}

export function checkSubscribe(manifest: Manifest, pattern: string): void {
  if (typeof pattern !== "string" || !EVENT_PATTERN.test(pattern)) {
    throw new Error("An event pattern is a name, or ends in *.");
  }
  if (!manifest.permissions.some((granted) => matches(granted, `events:${pattern}`))) {
    throw missing(manifest, `events:${pattern}`);
  }
}

/** Whether an extension may publish it, and so whether a blocking hook can still change it. */
export function isOpenEvent(name: string): boolean {
  if (ACTS_FOR_USER.includes(name)) return true;
  const isCore = CORE_EVENTS.some((pattern) => matches(pattern, name));
  return !isCore && ["local", "both"].includes(directionOf(name));
}

/** Whether a `tool.result.*` belongs to the extension is for whoever holds its calls to say. */
export function checkPublish(manifest: Manifest, name: string): void {
  if (typeof name !== "string" || !EVENT_NAME.test(name)) {
    throw new Error("An event name is letters, digits and . : _ -");
  }
  checkSubscribe(manifest, name);
  if (ACTS_FOR_USER.includes(name)) need(manifest, "chat:send");
  if (!isOpenEvent(name) && !matches("tool.result.*", name)) {
    throw new Error(`An extension cannot publish ${name}.`);
  }
}

function checkRegion(manifest: Manifest, region: string): void {
  if (region === "frame") throw new Error("frame is not a region. Use ctx.ui.frame.");
  const implied = manifest.surfaces.some(({ regions }) => regions.includes(region));
  if (!implied) need(manifest, `dom:${region}`);
}

function checkDeclared({ id }: Manifest, kind: string, declared: string[], name: string): void {
  if (!declared.includes(name)) throw new Error(`${id} does not declare the ${kind} "${name}".`);
}

function checkSurface(manifest: Manifest, id: string): void {
  const declared = manifest.surfaces.map((surface) => surface.id);
  checkDeclared(manifest, "surface", declared, id);
}

function checkTool(manifest: Manifest, name: string): void {
  const declared = manifest.tools.map((tool) => tool.name);
  checkDeclared(manifest, "tool", declared, name);
}

/** Results of its own tools, or of those that it may call. */
function checkToolResult(manifest: Manifest, tool: string): void {
  need(manifest, "dom:message");
  const isOwn = manifest.tools.some(({ name }) => name === tool);
  if (isOwn || !tool.includes("/")) checkTool(manifest, tool);
  else need(manifest, `tools:${tool.split("/")[0]}`);
}

/** The server checks the path, and knows which routes are open at all. */
function checkApi(manifest: Manifest, { method, path }: Data): void {
  if (!manifest.permissions.some((granted) => granted.startsWith(`api:${method} `))) {
    throw missing(manifest, `api:${method} ${`${path}`.split("?")[0]}`);
  }
}

type Check = (manifest: Manifest, ...args: Data[]) => void;
const free: Check = () => {};
const needs =
  (permission: string): Check =>
  (manifest) =>
    need(manifest, permission);

/** Everything that an extension can ask of the page. What has no entry here cannot be asked. */
export const CHECKS = {
  ready: free,
  failed: free,
  error: free,
  undo: free,
  listen: checkSubscribe,
  emit: checkPublish,
  handle: checkTool,
  invoke: (manifest, extension) => need(manifest, `tools:${extension}`),
  store: (manifest, area) => need(manifest, `storage:${area}`),
  "store.update": needs("storage:user"),
  "record.list": needs("storage:user"),
  "record.get": needs("storage:user"),
  "record.put": needs("storage:user"),
  "record.remove": needs("storage:user"),
  api: checkApi,
  net: (manifest, connection) => need(manifest, `net:${connection}`),
  asset: free,
  inject: checkRegion,
  replace: checkRegion,
  "frame.post": needs("dom:frame"),
  surface: checkSurface,
  activate: (manifest, id) => id === null || checkSurface(manifest, id),
  command: needs("dom:input-area"),
  commands: needs("dom:input-area"),
  "render.block": needs("dom:message"),
  "render.inline": needs("dom:message"),
  "render.table": needs("dom:message"),
  "render.tool": checkToolResult,
  "chat.models": free,
  "chat.current": needs("chat:read"),
  "chat.read": needs("chat:read"),
  "chat.usage": needs("chat:read"),
  "chat.send": needs("chat:send"),
  "chat.open": needs("chat:send"),
  "chat.fork": needs("chat:send"),
  "chat.openSettings": needs("chat:send"),
  "chat.selectModel": needs("chat:send"),
  "chat.setSystemPrompt": needs("chat:send"),
  "chat.setDraft": needs("chat:send"),
  "chat.complete": needs("chat:complete"),
} satisfies Record<string, Check>;

export type Ask = keyof typeof CHECKS;

export function check(manifest: Manifest, ask: Ask, args: unknown[]): void {
  (CHECKS[ask] as Check)(manifest, ...args);
}

export function checkEmbed(manifest: Manifest, kind: string): void {
  if (!["frame", "panel", "download", "documents", "settings"].includes(kind))
    throw new Error("There is no such node.");
  if (kind === "frame") need(manifest, "dom:frame");
  if (kind === "panel" && manifest.surfaces.length === 0) {
    throw new Error(`${manifest.id} must declare a surface to show the chat panel.`);
  }
}

export const draws = ({ permissions, surfaces }: Manifest) =>
  surfaces.length > 0 || permissions.some((permission) => permission.startsWith("dom:"));
