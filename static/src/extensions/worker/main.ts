/** Runs in the Worker, after the extension's script, which the page wraps in `extensionMain`. */

import { messageOf } from "../../core/errors";
import type { Manifest } from "../../core/types";
import { decode, type FromWorker, type ToWorker } from "../protocol";
import { Context } from "./context";

declare function extensionMain(): void;

interface Registration {
  id: string;
  init?(ctx: Context["api"]): unknown;
  destroy?(): unknown;
}

let port: MessagePort;
let context: Context | undefined;
let registered: Registration | undefined;

function post(message: FromWorker): void {
  const text = JSON.stringify(message);
  // Past a limit this throws to the author, where the page would stop the whole extension.
  decode(text);
  port.postMessage(text);
}

async function start(manifest: Manifest): Promise<void> {
  const register = (registration: Registration) => {
    if (registration.id !== manifest.id) {
      throw new Error(`It registered as "${registration.id}", not as "${manifest.id}".`);
    }
    registered = registration;
  };
  Object.assign(self, { Extensions: { register } });
  context = new Context(manifest, post);
  try {
    extensionMain.call(self);
    if (!registered) throw new Error("Its script never called Extensions.register.");
    await registered.init?.(context.api);
    post({ type: "ready" });
  } catch (error) {
    post({ type: "failed", message: messageOf(error) });
  }
}

function receive(message: ToWorker): unknown {
  switch (message.type) {
    case "start":
      return start(message.manifest);
    case "ping":
      return post({ type: "pong" });
    case "event":
      return context?.deliver(message.subscription, message.name, message.data);
    case "call":
      return context?.call(message.callId, message.tool, message.args);
    case "cancel":
      return context?.cancel(message.callId);
    case "stop":
      context?.cancelAll();
      return registered?.destroy?.();
  }
}

function report(event: Event, error: unknown): void {
  event.preventDefault();
  post({ type: "error", message: messageOf(error) });
}

addEventListener("error", (event) => report(event, event.error));
addEventListener("unhandledrejection", (event) => report(event, event.reason));
addEventListener(
  "message",
  ({ ports }) => {
    port = ports[0] as MessagePort;
    port.onmessage = ({ data }) => receive(JSON.parse(data));
  },
  { once: true },
);
