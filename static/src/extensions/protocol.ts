/** What passes between the page and an extension, as JSON text: calls, and their replies. */

import { messageOf } from "../core/errors";

export const LONGEST_MESSAGE = 1_000_000;
// A request on a connection, or a record, under `page:full`.
const LONGEST_UPLOAD = 8_000_000;
// The server refuses 100 levels, and the socket's frame adds its own.
const DEEPEST_MESSAGE = 90;

export type Data = Switchboard.Data;
export type Methods = Record<string, (...args: Data[]) => unknown>;

type Message =
  | { method: string; args: unknown[]; id?: number }
  | { reply: number; result?: unknown; error?: string };

const isContainer = (value: unknown): value is object => typeof value === "object" && !!value;

/** Throws unless the text is a message within the limits. Its fields are still unchecked. */
export function decode(text: unknown, isInPage = false): Record<string, Data> {
  if (typeof text !== "string") throw new Error("The message is not JSON text.");
  const isUpload = isInPage && /^\{"method":"(net|record\.put)"/.test(text);
  const longest = isUpload ? LONGEST_UPLOAD : LONGEST_MESSAGE;
  if (text.length > longest) {
    throw new Error(`The data is longer than ${longest.toLocaleString("en")} characters.`);
  }
  const message = JSON.parse(text);
  if (!isContainer(message)) throw new Error("The message is not an object.");
  let level = [message];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > DEEPEST_MESSAGE) throw new Error(`The data nests over ${DEEPEST_MESSAGE} levels.`);
    level = level.flatMap((container) => Object.values(container).filter(isContainer));
  }
  return message as Record<string, Data>;
}

/** One end of the conversation. Both ends are the same. */
export class Peer {
  #waiting = new Map<number, { resolve(result: Data): void; reject(error: Error): void }>();
  #nextId = 0;
  #closedBy: Error | undefined;

  constructor(
    private send: (text: string) => void,
    private methods: Methods,
  ) {}

  notify(method: string, ...args: unknown[]): void {
    this.#post({ method, args });
  }

  request<T = Data>(method: string, ...args: unknown[]): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#closedBy) throw this.#closedBy;
      const id = this.#nextId++;
      this.#post({ method, args, id });
      this.#waiting.set(id, { resolve, reject });
    });
  }

  isAwaited(message: Record<string, Data>): boolean {
    return this.#waiting.has(message.reply);
  }

  /** A request's failure goes back as its reply. A notification's is thrown. */
  receive({ method, args, id, reply, result, error }: Record<string, Data>): unknown {
    if (this.#closedBy) return;
    if (method === undefined) {
      const waiting = this.#waiting.get(reply);
      this.#waiting.delete(reply);
      return error === undefined
        ? waiting?.resolve(result)
        : waiting?.reject(new Error(`${error}`));
    }
    const run = Object.hasOwn(this.methods, method) && this.methods[method];
    if (!run || !Array.isArray(args)) throw new Error("It sent a message of an unknown kind.");
    return id === undefined ? run(...args) : this.#answer(Number(id), () => run(...args));
  }

  close(reason: string): void {
    this.#closedBy = new Error(reason);
    for (const { reject } of this.#waiting.values()) reject(this.#closedBy);
    this.#waiting.clear();
  }

  async #answer(reply: number, run: () => unknown): Promise<void> {
    try {
      this.#post({ reply, result: await run() });
    } catch (error) {
      this.#post({ reply, error: messageOf(error).slice(0, 10_000) });
    }
  }

  #post(message: Message): void {
    if (!this.#closedBy) this.send(JSON.stringify(message));
  }
}

/** A node that the page draws itself, at a place that the extension chooses. */
export type Embed = { id: number } & (
  | { kind: "frame"; options: Switchboard.FrameOptions }
  | { kind: "documents"; options: { label: string } }
  | { kind: "download"; options: Parameters<Switchboard.Ui["download"]>[0] }
  | { kind: "settings"; options: { names?: string[]; adminOf?: string } }
  | { kind: "panel"; options?: undefined }
);

/** What an extension knows as it starts. The page keeps it current with `update`. */
export interface Surroundings {
  settings: Record<string, Data>;
  dependencies: string[];
  model: Switchboard.Model | null;
  extensions: Switchboard.Listing[];
}

export type StorageArea = "local" | "user";
