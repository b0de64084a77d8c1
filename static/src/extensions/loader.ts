/** Keeps the running extensions equal to those that are on for the user, and routes their calls. */

import { signal } from "@preact/signals";
import { connection, events, onReconnect } from "../bus/socket";
import { selectedModel } from "../chat/models";
import { fetchAll } from "../core/api";
import { boot } from "../core/boot";
import { isSafeMode, openChatId, openMode, setMode } from "../core/router";
import type { Extension, ToolCallEvent } from "../core/types";
import { hookFor } from "./hooks";
import { ExtensionHost } from "./host/host";
import { followInvocations } from "./invocations";
import { followModes } from "./modes";
import { followOffers, offerTools } from "./offer";

const STARTED_AT_ONCE = 8;
const SHARED_REFRESH_MS = 200;

/** Of every tier, dependencies first. */
const installed = signal(boot.extensions);
const hosts = new Map<string, ExtensionHost>();
let newestRequest = 0;
let isPainted = false;
let isRefreshDue = false;
let sharedRefresh: ReturnType<typeof setTimeout> | undefined;
let toldListing = "";

/** Why each extension that failed in this tab was stopped. */
export const faults = signal<Record<string, string>>({});

export const extensionName = (id: string) =>
  installed.value.find((extension) => extension.id === id)?.manifest.name ?? id;

export const approvalWords = (id: string, tool: string) =>
  installed.value
    .find((extension) => extension.id === id)
    ?.manifest.tools.find(({ name }) => name === tool)?.approval;

const wanted = () =>
  isSafeMode ? [] : installed.value.filter(({ manifest }) => manifest.tier === "browser");

/** From the manifests, so that the selector is there before any script has run. */
export const modes = () =>
  wanted()
    .filter(({ id }) => !faults.value[id])
    .flatMap(({ id, manifest }) =>
      manifest.surfaces.map((surface) => ({ ...surface, mode: `${id}/${surface.id}` })),
    );

/** The surfaces that share a mode with this one, itself included, in the order of their tabs. */
export function tabsBeside(mode: string | null) {
  const all = modes();
  const group = all.find((each) => each.mode === mode)?.group;
  return all
    .filter((each) => group && each.group === group)
    .sort((a, b) => a.priority - b.priority);
}

function isInMode({ id, manifest }: Extension): boolean {
  const open = [openMode.peek(), ...tabsBeside(openMode.peek()).map(({ mode }) => mode)];
  return (
    manifest.modes.length === 0 ||
    manifest.modes.some((mode) => open.includes(mode.includes("/") ? mode : `${id}/${mode}`))
  );
}

/** A sidecar that belongs to a mode is offered to a model by the tab that has that mode open. */
const sidecarTools = () =>
  installed.value
    .filter((each) => each.manifest.tier !== "browser" && each.manifest.modes.length > 0)
    .filter(isInMode)
    .flatMap(({ id, manifest }) => manifest.tools.map(({ name }) => ({ extension: id, name })));

/** One that belongs to a mode loads when that first opens, and then stays. */
const awake = () => wanted().filter((each) => hosts.has(each.id) || isInMode(each));

function toolsOf({ extension, calls }: ExtensionHost) {
  const lacksNeed = (name: string) =>
    extension.manifest.tools.some(
      (tool) => tool.name === name && tool.needs && !extension.dependencies.includes(tool.needs),
    );
  return [...calls.tools.keys()]
    .filter((name) => !lacksNeed(name))
    .map((name) => ({ extension: extension.id, name }));
}

const listing = (): Switchboard.Listing[] =>
  [...hosts.values()].map(({ extension: { id, manifest }, state }) => ({
    id,
    name: manifest.name,
    version: manifest.version,
    state,
  }));

const surroundings = () => ({ model: selectedModel.peek() ?? null, extensions: listing() });

function beginWhenPossible(host: ExtensionHost): void {
  const needed = Object.keys(host.extension.manifest.dependencies).flatMap(
    (id) => hosts.get(id) ?? [],
  );
  const failed = needed.find(({ fault }) => fault);
  if (failed) host.fail(`It needs ${failed.extension.id}, which was stopped.`);
  else if (needed.every(({ state }) => state === "running")) void host.begin(surroundings);
}

function refresh(): void {
  isRefreshDue = false;
  clearTimeout(sharedRefresh);
  sharedRefresh = undefined;
  const all = [...hosts.values()];
  for (const host of all) beginWhenPossible(host);
  const tools = all
    .filter((host) => host.state === "running" && isInMode(host.extension))
    .flatMap(toolsOf)
    .concat(sidecarTools());
  const starting = awake().filter(({ id }) => (hosts.get(id)?.state ?? "starting") === "starting");
  const blocksSending = ({ manifest }: Extension) =>
    hookFor(manifest, "chat.message.send")?.async === false;
  offerTools(
    tools,
    starting.map((each) => ({ id: each.id, blocksSending: blocksSending(each) })),
  );
  faults.value = Object.fromEntries(
    all.flatMap(({ extension, fault }) => (fault ? [[extension.id, fault]] : [])),
  );
  if (openMode.peek() && !modes().some(({ mode }) => mode === openMode.peek()))
    setMode(null, { replace: true });
  if (toldListing === JSON.stringify(listing())) return;
  toldListing = JSON.stringify(listing());
  for (const host of all) host.update({ extensions: listing() });
}

function refreshSoon(): void {
  if (!isRefreshDue) queueMicrotask(refresh);
  isRefreshDue = true;
}

/** A refresh speaks to the server and to every extension, so a crowd that is starting shares one. */
function noteChange({ state }: ExtensionHost): void {
  const starting = [...hosts.values()].filter((host) => host.state === "starting");
  if (state === "stopped" || starting.length <= STARTED_AT_ONCE) refreshSoon();
  else sharedRefresh ??= setTimeout(refresh, SHARED_REFRESH_MS);
}

/** One that was stopped for a fault stays stopped until its next release, a restart or a reload. */
function reconcile(): void {
  const extensions = awake();
  for (const [id, host] of hosts) {
    const { key, release, settings, dependencies } = host.extension;
    const same = extensions.find((each) => each.key === key && each.release === release);
    if (same) {
      host.extension = same;
      if (JSON.stringify(same.settings) !== JSON.stringify(settings))
        host.update({ settings: same.settings });
      if (`${same.dependencies}` !== `${dependencies}`)
        host.update({ dependencies: same.dependencies });
    } else {
      hosts.delete(id);
      host.stop("It was updated or switched off.");
    }
  }
  if (isPainted) startSome();
  refreshSoon();
}

/** A few at a time, so that keys get through between them. A hidden tab's timers are too slow for that. */
function startSome(): void {
  const due = awake().filter(({ id }) => !hosts.has(id));
  for (const extension of due.splice(0, document.hidden ? due.length : STARTED_AT_ONCE)) {
    const host: ExtensionHost = new ExtensionHost(extension, () => noteChange(host));
    hosts.set(extension.id, host);
  }
  if (due.length > 0) setTimeout(reconcile);
}

/** With those that were stopped only because they need it. */
export function restart(id: string): void {
  hosts.get(id)?.stop("It was restarted.");
  hosts.delete(id);
  for (const [other, { fault, extension }] of hosts) {
    if (fault && id in extension.manifest.dependencies) restart(other);
  }
  reconcile();
}

function reload(): void {
  const request = ++newestRequest;
  fetchAll<Extension>("/extensions").then((extensions) => {
    if (request === newestRequest) installed.value = extensions;
  }, console.warn);
}

function routeCall(call: ToolCallEvent): void {
  const { callId, extension } = call;
  if (hosts.get(extension)?.calls.take(call)) return;
  events.emit(`tool.result.${callId}`, { callId, error: "The tool is no longer available." });
}

/** Only once the page is on screen, so that no number of extensions delays the composer. */
function afterFirstPaint(): void {
  const start = () => {
    isPainted = true;
    reconcile();
  };
  if (document.hidden) start();
  else requestAnimationFrame(() => setTimeout(start));
}

export function loadExtensions(): void {
  followOffers();
  followInvocations();
  followModes();
  events.on("tool.call.*", routeCall);
  events.on<{ callId: string }>("tool.cancel.*", ({ callId }) => {
    for (const host of hosts.values()) host.calls.cancel(callId);
  });
  // The server fails the calls of a socket that closed, and takes no result from the next one.
  connection.subscribe((state) => {
    if (state === "lost") for (const host of hosts.values()) host.calls.cancelAll();
  });
  selectedModel.subscribe((model) => {
    for (const host of hosts.values()) host.update({ model: model ?? null });
  });
  events.on("extension.changed", reload);
  onReconnect(reload);
  const opening = modes().find((surface) => surface.default);
  if (opening && !openMode.value && !openChatId.value) setMode(opening.mode, { replace: true });
  installed.subscribe(reconcile);
  openMode.subscribe(reconcile);
  afterFirstPaint();
}
