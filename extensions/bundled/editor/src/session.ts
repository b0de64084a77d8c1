/** What is open in this tab. */

import { batch, signal } from "@preact/signals";
import { messageOf } from "../../_desk/src/work";
import { gitea } from "./git/gitea";
import { github } from "./git/github";
import type { Change, Provider } from "./git/provider";
import { scratch } from "./git/scratch";
import { type Outcome, run } from "./running";
import { keyOf, type Project, Workspace } from "./workspace";

const MOST_RECENT = 8;
const MOST_TABS = 20;

export const SCRATCH: Project = {
  provider: "scratch",
  repository: "Scratch project",
  branch: "main",
};

export interface Run {
  command: string;
  stop(): void;
  outcome?: Outcome;
}

export class Session {
  readonly providers: Record<Project["provider"], Provider>;
  readonly workspace = signal<Workspace | null>(null);
  readonly isOpening = signal(false);
  readonly isResuming = signal(false);
  readonly tabs = signal<string[]>([]);
  /** The file on screen. A new object each time, so that going to the same line again scrolls. */
  readonly shown = signal<{ path: string; line?: number; asDiff?: boolean } | null>(null);
  readonly notice = signal<{ text: string; isProblem?: boolean; link?: string } | null>(null);
  readonly lastRun = signal<Run | null>(null);
  /** On a narrow screen, only one of them shows. */
  readonly pane = signal<"work" | "chat">("work");
  selection = "";
  #opening: Promise<unknown> = Promise.resolve();

  constructor(readonly ctx: Switchboard.Context) {
    this.providers = { scratch: scratch(ctx), github: github(ctx), gitea: gitea(ctx) };
  }

  get recent(): Project[] {
    return this.ctx.storage.user.get("recent", []);
  }

  /** Opens what this browser had open last. */
  resume(): void {
    const { project, tabs, path } = this.ctx.storage.local.get("open", {});
    if (!project) return;
    this.isResuming.value = true;
    this.#opening = this.attempt(async () => {
      await this.open(project);
      this.tabs.value = tabs;
      this.show(path);
    }).finally(() => {
      this.isResuming.value = false;
    });
  }

  /** Without a branch, its default one. */
  async open(wanted: Project): Promise<void> {
    const { edits } = this.workspace.peek() ?? {};
    await edits?.save();
    if (edits?.problem.peek())
      throw new Error(`Your changes are not saved yet. ${edits.problem.peek()}`);
    this.isOpening.value = true;
    try {
      const repository = this.providers[wanted.provider].open(wanted.repository);
      const usual = await repository.defaultBranch();
      const project = { ...wanted, branch: wanted.branch || usual };
      const workspace = new Workspace(project, repository, this.ctx.storage);
      await workspace.pull();
      if (!workspace.commit && project.branch !== usual)
        throw new Error(`There is no branch ${project.branch}.`);
      batch(() => {
        this.workspace.value = workspace;
        this.tabs.value = [];
        this.shown.value = this.notice.value = this.lastRun.value = null;
      });
      this.#remember();
    } finally {
      this.isOpening.value = false;
    }
  }

  /** For a tool, which may be called while the project still opens. */
  async current(): Promise<Workspace> {
    await this.#opening;
    const workspace = this.workspace.peek();
    if (!workspace) throw new Error("No project is open. Ask the user to open one in the editor.");
    await workspace.catchUp();
    return workspace;
  }

  show(path: string | undefined, how: { line?: number; asDiff?: boolean } = {}): void {
    batch(() => {
      if (path && !this.tabs.peek().includes(path))
        this.tabs.value = [...this.tabs.peek(), path].slice(-MOST_TABS);
      this.shown.value = path ? { path, ...how } : null;
    });
    this.selection = "";
    this.#remember();
  }

  close(path: string): void {
    const tabs = this.tabs.peek();
    const rest = tabs.filter((each) => each !== path);
    this.tabs.value = rest;
    if (this.shown.peek()?.path === path) this.show(rest[tabs.indexOf(path)] ?? rest.at(-1));
    else this.#remember();
  }

  /** Shows a failure above the editor. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.notice.value = { text: messageOf(error), isProblem: true };
    }
  }

  async commit(
    workspace: Workspace,
    changes: Change[],
    {
      message,
      newBranch,
      pullRequest,
    }: { message: string; newBranch?: string; pullRequest?: boolean },
  ): Promise<string> {
    if (!message.trim()) throw new Error("A commit needs a message.");
    if (pullRequest && !newBranch) throw new Error("A pull request needs a new branch.");
    const base = workspace.project.branch;
    const sha = await workspace.commitChanges(changes, message.trim(), newBranch);
    this.#remember();
    let text = `Committed ${sha.slice(0, 7)} to ${workspace.project.branch}.`;
    let link: string | undefined;
    if (pullRequest && newBranch) {
      const [title = "", ...body] = message.trim().split("\n");
      const request = { head: newBranch, base, title, body: body.join("\n").trim() };
      try {
        link = await workspace.repository.pullRequest?.(request);
      } catch (error) {
        text += ` The pull request could not be opened. ${messageOf(error)}`;
      }
    }
    this.notice.value = { text, link };
    return link ? `${text} Pull request: ${link}` : text;
  }

  async run(workspace: Workspace, command: string, cancelled?: AbortSignal): Promise<Outcome> {
    const stopping = new AbortController();
    const started = { command, stop: () => stopping.abort(new Error("It was stopped.")) };
    cancelled?.addEventListener("abort", started.stop);
    this.lastRun.value = started;
    try {
      const outcome = await run(this.ctx, workspace, command, stopping.signal);
      this.lastRun.value = { ...started, outcome };
      return outcome;
    } catch (error) {
      this.lastRun.value = {
        ...started,
        outcome: { exit_code: null, stopped: messageOf(error), output: "" },
      };
      throw error;
    }
  }

  #remember(): void {
    const project = this.workspace.peek()?.project;
    if (!project) return;
    const { local, user } = this.ctx.storage;
    local
      .set("open", { project, tabs: this.tabs.peek(), path: this.shown.peek()?.path })
      .catch(console.warn);
    if (this.recent[0] && keyOf(this.recent[0]) === keyOf(project)) return;
    const others = this.recent.filter((each) => keyOf(each) !== keyOf(project));
    user.set("recent", [project, ...others].slice(0, MOST_RECENT)).catch(console.warn);
  }
}
