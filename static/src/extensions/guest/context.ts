/** The `ctx` and the globals that an extension is given. */

import { need, OWN_EVENT } from "../permissions";
import type { Data, Surroundings } from "../protocol";
import { Drawing } from "./drawing";
import { EventsApi } from "./events";
import type { Start } from "./guest";
import { apiFetch, netFetch } from "./http";
import type { Link } from "./link";
import { Area } from "./storage";
import { ToolsApi } from "./tools";

export class Context {
  readonly areas: { local: Area; user: Area };
  readonly drawing: Drawing;
  #events: EventsApi;
  #tools: ToolsApi;
  #registered: Switchboard.Registration | undefined;
  #loads = new Map<string, Promise<void>>();

  constructor(
    private link: Link,
    private known: Start,
  ) {
    const { local, user } = known.stored;
    this.areas = { local: new Area(link, "local", local), user: new Area(link, "user", user) };
    this.drawing = new Drawing(link);
    this.#events = new EventsApi(link);
    this.#tools = new ToolsApi(link);
  }

  async start(): Promise<void> {
    this.link.platform.main(this.#extensions(), this.#events.api);
    if (!this.#registered) throw new Error("Its script never called Extensions.register.");
    await this.#registered.init?.(this.#ctx());
  }

  stop(): void {
    this.#tools.abortAll();
    this.#registered?.destroy?.();
  }

  update(changes: Partial<Surroundings>): void {
    Object.assign(this.known, changes);
    if (changes.settings || changes.dependencies)
      this.#events.deliverOwn(OWN_EVENT, this.known.settings);
  }

  #extensions(): typeof Extensions {
    const { id } = this.link.manifest;
    return {
      register: (registration) => {
        if (registration.id !== id) {
          throw new Error(`It registered as "${registration.id}", not as "${id}".`);
        }
        this.#registered = registration;
      },
      list: () => structuredClone(this.known.extensions),
      get: (wanted) => structuredClone(this.known.extensions.find((each) => each.id === wanted)),
      settings: (wanted = id) => {
        if (wanted !== id) throw new Error(`${id} can read only its own settings.`);
        return Object.freeze(this.known.settings);
      },
    };
  }

  #ctx(): Switchboard.Context {
    const { link, known, drawing } = this;
    const api: Switchboard.Context["api"]["fetch"] = (path, options) =>
      apiFetch(link, path, options);
    const { local, user } = this.areas;
    const { permissions } = link.manifest;
    const onlyUser = permissions.includes("storage:user") && !permissions.includes("storage:local");
    return {
      events: this.#events.api,
      storage: {
        ...(onlyUser ? user : local).api,
        local: local.api,
        user: { ...user.api, update: user.update },
        records: this.#records(),
      },
      get settings() {
        return Object.freeze(known.settings);
      },
      get dependencies() {
        return Object.freeze(known.dependencies);
      },
      get model() {
        return known.model;
      },
      user: Object.freeze(known.user),
      ui: drawing.ui,
      renderers: drawing.renderers,
      api: Object.assign(api, { fetch: api }),
      net: { fetch: (connection, path, options) => netFetch(link, connection, path, options) },
      tools: this.#tools.api,
      surfaces: {
        register: (id, surface) => this.#registerSurface(id, surface),
        activate: (id) => link.notify("activate", id),
      },
      chat: this.#chat(),
      commands: {
        register: (command) => this.#registerCommand(command),
        list: () => link.request("commands"),
      },
      assets: { text: (path) => link.request("asset", path), load: (path) => this.#load(path) },
      reject: (reason) => ({ rejected: `${reason}` }),
    };
  }

  #records(): Switchboard.Records {
    const { link } = this;
    return {
      list: (prefix = "") => link.request("record.list", prefix),
      get: (key) => link.request("record.get", key),
      put: (key, value, options = {}) => link.request("record.put", key, value, options),
      remove: (key) => link.request("record.remove", key),
    };
  }

  #chat(): Switchboard.Chat {
    const { link } = this;
    return {
      models: () => link.request("chat.models"),
      current: () => link.request("chat.current"),
      read: (options = {}) => link.request("chat.read", options),
      usage: (conversation) => link.request("chat.usage", conversation),
      send: (content, options = {}) => link.request("chat.send", content, options),
      open: (conversation) => link.request("chat.open", conversation),
      fork: () => link.request("chat.fork"),
      openSettings: () => link.request("chat.openSettings"),
      selectModel: (id) => link.request("chat.selectModel", id),
      setSystemPrompt: (text) => link.request("chat.setSystemPrompt", text),
      setDraft: (text) => link.request("chat.setDraft", text),
      complete: (prompt, options = {}) => link.request("chat.complete", prompt, options),
      panel: () => this.drawing.embed({ kind: "panel" }),
    };
  }

  #registerSurface(id: string, surface: Record<string, Data>): Switchboard.Undo {
    const owner = (key: PropertyKey) => (key in surface ? surface : (this.#registered ?? surface));
    const self = new Proxy(surface, {
      get: (_, key) => Reflect.get(owner(key), key),
      set: (_, key, value) => Reflect.set(owner(key), key, value),
    });
    const method = (name: string) => async () => void (await surface[name]?.call(self));
    const handlers = Object.fromEntries(
      ["enter", "activate", "deactivate", "leave"].map((name) => [name, method(name)]),
    );
    return this.link.register("surface", id, null, handlers);
  }

  #registerCommand(command: Switchboard.Command): Switchboard.Undo {
    const { name, description = "", hint = "" } = command;
    need(this.link.manifest, "dom:input-area");
    if (!/^[\p{L}\p{N}_-]{1,50}$/u.test(name)) {
      throw new Error("A command's name is up to 50 letters, digits, dashes or underscores.");
    }
    const handlers = {
      run: (argument: string) => command.run(argument),
      complete: (typed: string) => command.complete?.(typed) ?? [],
    };
    return this.link.register("command", name, { description, hint }, handlers);
  }

  #load(path: string): Promise<void> {
    const loading = this.#loads.get(path) ?? this.link.platform.load(path, this.link);
    this.#loads.set(path, loading);
    loading.catch(() => this.#loads.delete(path));
    return loading;
  }
}
