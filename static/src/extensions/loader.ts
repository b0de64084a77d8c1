/** Keeps the running extensions equal to those that are on for the user, and routes their calls. */

import { signal } from "@preact/signals";
import { connection, events, onConnect } from "../bus/socket";
import { fetchAll } from "../core/api";
import { boot } from "../core/boot";
import type { Extension, ToolCallEvent } from "../core/types";
import { ExtensionHost } from "./host";
import { followOffers, offerTools } from "./offer";

/** Of every tier. */
const installed = signal(boot.extensions);
const hosts = new Map<string, ExtensionHost>();
let newestRequest = 0;

export const extensionName = (id: string) =>
  installed.value.find((extension) => extension.id === id)?.manifest.name ?? id;

function offer(): void {
  const all = [...hosts.values()];
  const tools = all
    .filter((host) => host.state === "running")
    .flatMap((host) => [...host.tools].map((name) => ({ extension: host.extension.id, name })));
  const starting = all.some((host) => host.state === "starting");
  offerTools(tools, starting);
}

/** One that was stopped for a fault stays stopped until its next release or a reload. */
function run(extensions: Extension[]): void {
  const wanted = extensions.filter(({ manifest }) => manifest.tier === "browser");
  for (const [id, host] of hosts) {
    if (wanted.some((each) => each.id === id && each.release === host.extension.release)) continue;
    hosts.delete(id);
    host.stop("It was updated or switched off.");
  }
  for (const extension of wanted) {
    if (!hosts.has(extension.id)) hosts.set(extension.id, new ExtensionHost(extension, offer));
  }
  offer();
}

function reload(): void {
  const request = ++newestRequest;
  fetchAll<Extension>("/extensions").then((extensions) => {
    if (request === newestRequest) installed.value = extensions;
  }, console.warn);
}

function routeCall(call: ToolCallEvent): void {
  const { callId, extension, tool } = call;
  const host = hosts.get(extension);
  if (host?.tools.has(tool)) host.call(call);
  else events.emit(`tool.result.${callId}`, { callId, error: "The tool is no longer available." });
}

export function loadExtensions(): void {
  followOffers();
  events.on("tool.call.*", routeCall);
  events.on<{ callId: string }>("tool.cancel.*", ({ callId }) => {
    for (const host of hosts.values()) host.cancel(callId);
  });
  // The server fails the calls of a socket that closed, and takes no result from the next one.
  connection.subscribe((state) => {
    if (state === "lost") for (const host of hosts.values()) host.cancelAll();
  });
  events.on("extension.changed", reload);
  onConnect(reload);
  installed.subscribe(run);
}
