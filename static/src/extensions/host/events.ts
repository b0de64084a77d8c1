import { matches } from "../../bus/routes";
import { events } from "../../bus/socket";
import { addBlockingHook, hookFor, publishThroughHooks } from "../hooks";
import { isOpenEvent } from "../permissions";
import type { Data } from "../protocol";
import { sendForUser } from "./chat";
import type { ExtensionHost, Handlers } from "./host";

/** They carry other extensions' data, or that of the user's other requests. */
const PRIVATE = ["extension.storage", "error"];
// Each gets its own copy of an event, so they multiply what one message costs the page.
const MOST_LISTENERS = 200;

export function eventRequests(host: ExtensionHost) {
  let listeners = 0;
  const mayHear = (name: string) =>
    matches("tool.*", name) ? host.calls.concerns(name) : !PRIVATE.includes(name);

  function listen(pattern: string, _: unknown, handlers: Handlers): () => void {
    if (++listeners > MOST_LISTENERS) throw new Error(`It has over ${MOST_LISTENERS} listeners.`);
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
      listeners--;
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
