/**
 * What a Switchboard browser extension is given. The API is the same in the sandbox and under
 * `page:full`. Using something that the manifest has not declared throws an error that names the
 * missing permission. Whatever crosses this API, other than nodes and handlers, is JSON.
 */

declare namespace Switchboard {
  /** Undoes a registration. All are undone when the extension stops. */
  type Undo = () => void;
  type Awaitable<T> = T | Promise<T>;
  // biome-ignore lint/suspicious/noExplicitAny: scripts are plain JavaScript, and should need no casts
  type Data = any;

  interface Registration {
    /** The manifest's `id`. */
    id: string;
    init?(ctx: Context): Awaitable<void>;
    destroy?(): void;
    [member: string]: Data;
  }

  interface Context {
    readonly events: Events;
    readonly storage: Storage & { readonly local: Storage; readonly user: UserStorage; readonly records: Records };
    /** Current values, by name. Secrets are never here. `settings.changed` tells of a change. */
    readonly settings: Readonly<Record<string, Data>>;
    /** The ids of the dependencies that it has now: all that it needs, and the optional ones that are on. */
    readonly dependencies: readonly string[];
    readonly ui: Ui;
    /** Calls this server as the user. Needs `api:METHOD PATH`. */
    readonly api: Fetch & { fetch: Fetch };
    readonly net: {
      /** Calls a declared connection, at a path below its URL. Needs `net:CONNECTION`. */
      fetch(connection: string, path: string, options?: RequestOptions): Promise<Response>;
    };
    /** The selected model, always current. */
    readonly model: Model | null;
    readonly user: { readonly id: string; readonly username: string; readonly role: "admin" | "user" };
    readonly tools: Tools;
    readonly surfaces: Surfaces;
    readonly chat: Chat;
    readonly commands: Commands;
    readonly renderers: Renderers;
    readonly assets: Assets;
    /** Return this from a blocking hook to stop the event. The user is shown the reason. */
    reject(reason: string): Rejection;
  }

  interface Rejection {
    readonly rejected: string;
  }

  /** Needs `events:PATTERN`. A pattern is a name, or ends in `*`. */
  interface Events {
    /**
     * For an event in the manifest's `hooks` with `"async": false`, the event waits for the handler,
     * which returns nothing, the fields to change, or `ctx.reject(reason)`.
     */
    on(pattern: string, handler: (data: Data, name: string) => Data): Undo;
    off(pattern: string, handler: (data: Data, name: string) => Data): void;
    emit(name: string, data?: Data): void;
  }

  /**
   * `local` needs `storage:local` and stays in this browser. `user` needs `storage:user` and follows
   * the account. `ctx.storage` itself is `local`, or `user` where only that is declared. A read sees
   * a write at once; the promise says whether the write was kept.
   */
  interface Storage {
    get(key: string, fallback?: Data): Data;
    set(key: string, value: Data): Promise<void>;
    remove(key: string): Promise<void>;
    keys(): string[];
    clear(): Promise<void>;
    /** Tells of keys that another tab may have written, once they can be read here. */
    onChange(handler: (keys: string[]) => unknown): Undo;
    /** As in localStorage: values are strings, and a missing one is null. */
    getItem(key: string): string | null;
    setItem(key: string, value: string): void;
    removeItem(key: string): void;
  }

  interface UserStorage extends Storage {
    /**
     * For values that two devices may change at once. Sets all of `values`, and gives true, only if each
     * key of `revisions` holds an object with that `revision` field, or with none for a null. Otherwise it
     * sets nothing and gives false, once the newer values can be read. A read sees it only when it is kept.
     */
    update(values: Record<string, Data>, revisions: Record<string, string | null>): Promise<boolean>;
  }

  interface RecordEntry {
    key: string;
    revision: string;
    summary: Data;
    /** Of its value, in bytes. */
    size: number;
  }

  /**
   * Large values in the account, such as documents. Each is read only when asked for, and no write
   * replaces what its writer has not seen. Needs `storage:user`. A key is up to 200 ASCII letters,
   * digits and, after the first, any of `_.:-`.
   */
  interface Records {
    list(prefix?: string): Promise<RecordEntry[]>;
    get(key: string): Promise<(RecordEntry & { value: Data }) | null>;
    /**
     * Writes only if the record is still at `revision` or, without one, does not exist. Gives the new
     * revision, or else null. `list` shows the `summary`, of up to 1,000 bytes.
     */
    put(key: string, value: Data, options?: { revision?: string | null; summary?: Data }): Promise<string | null>;
    remove(key: string): Promise<void>;
  }

  type Region =
    | "sidebar-top"
    | "sidebar-nav"
    | "sidebar-content"
    | "sidebar-bottom"
    | "surface-header"
    | "surface-main"
    | "surface-footer"
    | "input-area"
    | "sidebar"
    | "message";

  /** A node stays live: later changes and listeners work. A string is shown as text. */
  type Content = Node | string;

  /** Needs `dom:REGION`, or a surface that lists the region. */
  interface Ui {
    /**
     * Adds to a region, in place of what this extension put there before under the same key. Null
     * removes that. In the region `message` the key is the id of the message to draw under.
     */
    inject(region: Region, content: Content | null, key?: string): Undo;
    /** Hides a region's own content, and shows this until `restore`. */
    replace(region: Region, content: Content): void;
    restore(region: Region): void;
    /** A node that shows HTML, scripts included, in a sandboxed frame. Needs `dom:frame`. */
    frame(options: FrameOptions): Frame;
    /** A button node that saves a file when the user clicks it. */
    download(options: { label: string; name: string; type?: string; text: string }): HTMLElement;
    /**
     * A button node with which the user chooses files. The server extracts each one's text, as it does an
     * attachment's, and does not keep the file. The node's `message` events have `DocumentNews` as `data`.
     */
    documents(options: { label: string }): HTMLElement;
    /**
     * A node that holds the page's own form for this extension's user settings, or the named ones, for
     * a set-up screen. Secrets typed there go straight to the server. Each save is a `message` event.
     */
    settings(names?: string[]): HTMLElement;
    /** The same for the admin settings of this extension, or of a dependency. Only an admin gets a form. */
    adminSettings(extension?: string): HTMLElement;
  }

  /** Each file is `reading`, with the share that is uploaded, until it is `read` or has `failed`. */
  type DocumentNews = { id: number; name: string } & (
    | { state: "reading"; sent: number }
    | { state: "read"; text: string; warning: string | null }
    | { state: "failed"; error: string }
  );

  interface FrameOptions {
    title: string;
    html: string;
    /** Scripts and style sheets of the package, which are in the frame before its HTML runs. */
    assets?: string[];
    /** In pixels. By default the frame fits its content. */
    height?: number;
  }

  interface Frame extends HTMLElement {
    /** Arrives in the frame as a `message` event. What it posts to `parent` is a `message` event here. */
    post(data: Data): void;
  }

  interface RequestOptions {
    method?: string;
    headers?: Record<string, string>;
    /** Anything but a string or bytes is sent as JSON. */
    body?: Data;
  }

  type Fetch = (path: string, options?: RequestOptions) => Promise<Response>;

  interface Model {
    readonly id: string;
    readonly name: string;
    readonly capabilities: {
      readonly tools: boolean;
      /** Null where the provider does not say. */
      readonly vision: boolean | null;
      /** The reasoning efforts that it takes, or null where the provider does not say. */
      readonly efforts: readonly string[] | null;
      readonly context_window: number | null;
      /** US dollars per million tokens, or null where it is unknown. */
      readonly pricing: { readonly input: number; readonly output: number } | null;
    };
  }

  interface Tools {
    /** Runs a tool that the manifest declares. What it returns or throws goes to the model. */
    handle(name: string, handler: (args: Data, call: { signal: AbortSignal }) => Data): Undo;
    /**
     * Calls a dependency's tool or its own, with the checks and approval of a model's call. Needs
     * `tools:EXTENSION`. A result that is JSON is parsed, and any other is text.
     */
    call(extension: string, name: string, args?: Data): Promise<Data>;
  }

  interface Surface {
    /** It comes on screen, and goes off. */
    activate?(): Data;
    deactivate?(): Data;
    /** Its mode opens, and closes. With a `group`, that lasts while another of the mode's tabs is in front. */
    enter?(): Data;
    leave?(): Data;
  }

  interface Surfaces {
    /** Implements a surface of the manifest. In its methods, `this` reaches the registered extension. */
    register(id: string, surface: Surface & ThisType<Data>): Undo;
    /** Opens one of this extension's surfaces or, with null, goes back to the chat. */
    activate(id: string | null): void;
  }

  interface Conversation {
    id: string;
    title: string;
    system_prompt: string;
    model: string;
  }

  interface Usage {
    input_tokens: number | null;
    output_tokens: number | null;
    cost: number | null;
  }

  interface Message {
    id: string;
    conversation_id: string;
    role: "user" | "assistant";
    status: "streaming" | "awaiting_approval" | "complete" | "stopped" | "failed" | "interrupted";
    content: string;
    parts: Data[];
    model: string | null;
    usage: Usage | null;
  }

  interface Chat {
    /** The models that the user can choose. */
    models(): Promise<Model[]>;
    /** The open conversation, or null in a new chat. Needs `chat:read`. */
    current(): Promise<Conversation | null>;
    /** The latest messages of a conversation, by default the open one, oldest first. Needs `chat:read`. */
    read(options?: { conversation?: string; limit?: number; before?: string }): Promise<Message[]>;
    /** What a conversation has used in all, on every branch. Needs `chat:read`. */
    usage(conversation?: string): Promise<{ cost: number | null; priced: number; unpriced: number }>;
    /** Sends as the user, by default in the open chat. Resolves once it is stored. Needs `chat:send`. */
    send(content: string, options?: { conversation?: string; model?: string }): Promise<{ id: string; conversation_id: string }>;
    /** Opens a conversation or, with null, a new chat. Needs `chat:send`, as do the next three. */
    open(conversation: string | null): Promise<void>;
    selectModel(id: string): Promise<void>;
    setSystemPrompt(text: string): Promise<void>;
    /** Puts text in the composer, for the user to finish and send. */
    setDraft(text: string): Promise<void>;
    /** Copies the open chat's active branch into a new chat, and opens that. */
    fork(): Promise<void>;
    /** Opens the user's settings. */
    openSettings(): Promise<void>;
    /** Asks a model, by default the selected one, aside from the chat. Needs `chat:complete`. */
    complete(
      prompt: string | { role: "user" | "assistant"; content: string }[],
      options?: { model?: string; system?: string },
    ): Promise<{ content: string; usage: Usage }>;
    /** A node that holds the core's own chat, for use inside a mode. The extension cannot read it. */
    panel(): HTMLElement;
  }

  interface Command {
    /** Typed after the slash. */
    name: string;
    description?: string;
    /** Shown after the name, as in `<model>`. */
    hint?: string;
    /** Suggestions for what follows the name. */
    complete?(typed: string): Awaitable<(string | { value: string; label?: string })[]>;
    /** A string that it returns is shown to the user. An error leaves what was typed in the composer. */
    run(argument: string): Awaitable<string | undefined | void>;
  }

  /** Needs `dom:input-area`. The composer offers every extension's commands in one menu. */
  interface Commands {
    register(command: Command): Undo;
    list(): Promise<{ name: string; description: string; hint: string; extension: string }[]>;
  }

  /** Returning null, or throwing, leaves the core's own drawing in place. */
  type Render<T> = (subject: T) => Awaitable<Content | null | undefined>;

  /** Needs `dom:message`. Each is called once what it draws is whole, not while it streams. */
  interface Renderers {
    /** Fenced blocks in one of these languages. */
    block(languages: string | string[], render: Render<{ language: string; text: string }>): Undo;
    /** Text between two markers, outside code, on one line. */
    inline(markers: { open: string; close: string }, render: Render<{ text: string }>): Undo;
    /** Draws beside each Markdown table. The first row is its header. */
    table(render: Render<{ rows: string[][] }>): Undo;
    /** The result of one of this extension's tools, or of `DEPENDENCY/TOOL`. */
    toolResult(tool: string, render: Render<{ args: Data; result: Data }>): Undo;
  }

  /** The package's own files. */
  interface Assets {
    text(path: string): Promise<string>;
    /** Runs a script, once. */
    load(path: string): Promise<void>;
  }

  interface Listing {
    id: string;
    name: string;
    version: string;
    state: "starting" | "running" | "stopped";
  }
}

declare const Extensions: {
  register<T extends Switchboard.Registration>(extension: T & ThisType<T & Record<string, Switchboard.Data>>): void;
  /** The extensions in this tab. They share nothing but events and declared tools. */
  list(): Switchboard.Listing[];
  get(id: string): Switchboard.Listing | undefined;
  /** This extension's own settings. Another's id throws. */
  settings(id?: string): Readonly<Record<string, Switchboard.Data>>;
};

/** The same as `ctx.events`. */
declare const Events: Switchboard.Events;
