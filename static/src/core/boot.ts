import type { Conversation, Extension, Folder, Model, Page, User } from "./types";

interface Boot {
  /** The prefix that the server is mounted at, such as "/chat", or "". */
  base: string;
  csrf_token: string;
  user: User;
  models: Model[];
  conversations: Page<Conversation>;
  pinned: Page<Conversation>;
  folders: Folder[];
  extensions: Extension[];
  user_installs: "allow" | "review" | "off";
  languages: [code: string, name: string][];
  /** Empty while the language follows the browser. */
  chosen_language: string;
}

/** What the server put in the page, so that the first paint waits for no request. */
export const boot: Boot = JSON.parse(document.getElementById("boot")?.textContent ?? "");
