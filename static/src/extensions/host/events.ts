import { matches } from "../../bus/routes";
import { events } from "../../bus/socket";
import { addBlockingHook, hookFor, publishThroughHooks } from "../hooks";
import { isOpenEvent } from "../permissions";
import type { Data } from "../protocol";
import { sendForUser } from "./chat";
import type { ExtensionHost, Handlers } from "./host";

/** They carry other extensions' data, or that of the user's other requests. */
const PRIVATE = ["extension.storage", "error"];

export function eventRequests(host: ExtensionHost) {
  const mayHear = (name: string) =>
    matches("tool.*", name) ? host.calls.concerns(name) : !PRIVATE.includes(name);

  function listen(pattern: string, _: unknown, handlers: Handlers): () => void {
    const { manifest } = host.extension;
    const hook = (name: string) => (matches(pattern, name) ? hookFor(manifest, name) : undefined);
    const blocks = (name: string) => hook(name)?.async === false && isOpenEvent(name);
    const unhook = addBlockingHook({
      name: manifest.name,
      priorityFor: (name) => (blocks(name) ? hook(name)?.priority : undefined),
      run: (name, data) => handlers.ask("handler", data, name),
      onFailure: host.report,
    });
    const deliver = (data: unknown, name: string) => {
      if (mayHear(name) && !blocks(name)) handlers.tell("handler", data, name);
    };
    const unsubscribe = events.on(pattern, deliver, (name) => hook(name)?.priority);
    return () => {
      unhook();
      unsubscribe();
    };
  }

  function emit(name: string, data: Data): void {
    if (matches("tool.result.*", name)) {
      host.calls.answer(name.slice("tool.result.".length), Object(data));
    } else if (name === "chat.message.send") {
      const { content, model, conversation_id } = Object(data);
      sendForUser(content, { model, conversation: conversation_id }).catch(host.report);
    } else {
      publishThroughHooks(name, data).catch(host.report);
    }
  }

  return { listen: host.lasting(listen), emit };
}
