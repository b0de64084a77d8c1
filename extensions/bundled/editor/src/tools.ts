/** What the model can do. It reads through its own proposals, and changes nothing else. */

import { createTwoFilesPatch } from "diff";
import { type Text, writeText } from "./bytes";
import { obstacleTo } from "./git/contents";
import { type Change, isSame } from "./git/provider";
import { cleanPath, matcherOf } from "./paths";
import { verdictOf } from "./running";
import { search } from "./search";
import type { Session } from "./session";
import { kindOf, type Workspace } from "./workspace";

const MOST_LISTED = 500;
const LONGEST_RESULT = 60_000;
const LARGEST_READ = 10_000_000;

type Args = Switchboard.Data;
type Tool = (workspace: Workspace, args: Args, session: Session, signal: AbortSignal) => unknown;

async function textAt(workspace: Workspace, path: string): Promise<Text> {
  const file = workspace.file(path);
  if (!file) throw new Error(`There is no file ${path}. list_files shows those that there are.`);
  if (file.size > LARGEST_READ) throw new Error(`${path} is too large to read.`);
  const text = await workspace.contents.text(file);
  const obstacle = obstacleTo(file, text);
  if (obstacle || !text) throw new Error(`${path} is ${obstacle}.`);
  return text;
}

/** A path in the tree is taken as it is, whatever its name. */
const pathIn = (workspace: Workspace, typed: string) =>
  workspace.file(typed) ? typed : cleanPath(typed);

function cut(lines: string[], most: number): string {
  const more = lines.length > most ? [`[${lines.length - most} more]`] : [];
  return [...lines.slice(0, most), ...more].join("\n");
}

const listFiles: Tool = (workspace, { path }) => {
  const paths = [...workspace.tree().keys()].filter(matcherOf(path)).sort();
  if (paths.length <= MOST_LISTED) return paths.join("\n") || "There are no such files.";
  const [first = "", last = ""] = [paths[0], paths.at(-1)];
  let shared = 0;
  while (shared < first.length && first[shared] === last[shared]) shared++;
  const depth = first.slice(0, shared).lastIndexOf("/") + 1;
  const counts = new Map<string, number>();
  for (const each of paths) {
    const entry = each.slice(0, each.indexOf("/", depth) + 1 || undefined);
    counts.set(entry, (counts.get(entry) ?? 0) + 1);
  }
  const lines = [...counts].map(([name, count]) =>
    name.endsWith("/") ? `${name} (${count} files)` : name,
  );
  return `${paths.length} files. Give a folder or a pattern to see more.\n${cut(lines, MOST_LISTED)}`;
};

const searchFiles: Tool = async (workspace, { text, path }) => {
  const { matches, hasMore } = await search(workspace, text, path);
  const lines = matches.map((match) => `${match.path}:${match.line}: ${match.excerpt}`);
  return (
    [...lines, ...(hasMore ? ["[There are more. Narrow the search.]"] : [])].join("\n") ||
    "No matches."
  );
};

const readFile: Tool = async (workspace, { path, start_line = 1, end_line }) => {
  const { text } = await textAt(workspace, pathIn(workspace, path));
  const lines = text.split(/(?<=\n)/);
  if (start_line > lines.length) throw new Error(`${path} has ${lines.length} lines.`);
  let [shown, next] = ["", start_line];
  for (const line of lines.slice(start_line - 1, end_line)) {
    if (shown && shown.length + line.length > LONGEST_RESULT) break;
    shown += line.length > LONGEST_RESULT ? `${line.slice(0, LONGEST_RESULT)} [line cut]\n` : line;
    next++;
  }
  const isWhole = start_line === 1 && next > lines.length;
  return isWhole
    ? shown || "[The file is empty.]"
    : `[Lines ${start_line} to ${next - 1} of ${lines.length}]\n${shown}`;
};

async function proposed(workspace: Workspace, session: Session, path: string): Promise<string> {
  await workspace.edits.save();
  const change = workspace.changes("proposed").find((each) => matcherOf(path)(each.path));
  if (!change) return `${path} is now as the user has it, so there is nothing to review.`;
  // Not from under the user's hands.
  if (!document.activeElement?.closest(".cm-editor")) session.show(change.path);
  return `Proposed. The user can accept or reject the change to ${path}.`;
}

const asIn = (like: Text | null, text: string) =>
  like?.isCrlf ? text.replaceAll("\r\n", "\n") : text;

const writeFile: Tool = async (workspace, args, session) => {
  const path = pathIn(workspace, args.path);
  const like = workspace.file(path) && (await textAt(workspace, path));
  workspace.write("proposed", path, writeText(asIn(like, args.content), like));
  return proposed(workspace, session, path);
};

const searchReplace: Tool = async (workspace, args, session) => {
  const path = pathIn(workspace, args.path);
  const like = await textAt(workspace, path);
  const parts = like.text.split(asIn(like, args.search));
  if (parts.length === 1)
    throw new Error(`That text is not in ${path}. Read it again, and copy the text exactly.`);
  if (parts.length > 2 && !args.all)
    throw new Error(
      `That text is in ${path} ${parts.length - 1} times. Give more of it, or set "all".`,
    );
  workspace.write("proposed", path, writeText(parts.join(asIn(like, args.replace)), like));
  return proposed(workspace, session, path);
};

const moveFile: Tool = (workspace, args, session) => {
  const [path, to] = [pathIn(workspace, args.path), cleanPath(args.to)];
  workspace.move("proposed", path, to);
  return proposed(workspace, session, to);
};

const deleteFile: Tool = (workspace, args, session) => {
  const path = pathIn(workspace, args.path);
  workspace.move("proposed", path);
  return proposed(workspace, session, path);
};

const gitStatus: Tool = (workspace, _, session) => {
  const { repository, branch } = workspace.project;
  const describe = (change: Change) =>
    `  ${kindOf(change)}: ${change.from ? `${change.from} -> ` : ""}${change.path}${workspace.hasConflict(change) ? " (conflict)" : ""}`;
  const list = (changes: Change[]) => cut(changes.map(describe), MOST_LISTED) || "  none";
  const selection = session.selection && `, and has selected:\n${session.selection}`;
  return [
    `${repository}, on ${branch}, ${workspace.commit ? `at ${workspace.commit.slice(0, 7)}` : "with no commits"}`,
    `Uncommitted:\n${list(workspace.changes("working"))}`,
    `Proposed, and awaiting the user's review:\n${list(workspace.changes("proposed"))}`,
    `The user is looking at ${session.shown.peek()?.path ?? "no file"}${selection}`,
  ].join("\n");
};

async function patchOf(
  workspace: Workspace,
  { path, from = path, before, after }: Change,
): Promise<string> {
  if (from !== path && isSame(before, after)) return `Renamed ${from} to ${path}\n`;
  const [old, now] = await Promise.all([
    workspace.contents.text(before),
    workspace.contents.text(after),
  ]);
  if (!old || !now) return `Binary file ${path} differs\n`;
  const names = [before ? `a/${from}` : "/dev/null", after ? `b/${path}` : "/dev/null"] as const;
  const patch = createTwoFilesPatch(...names, old.text, now.text, undefined, undefined, {
    context: 3,
    timeout: 1000,
  });
  return patch?.replace(/^=+\n/, "") ?? `${path} differs in too many places to show\n`;
}

const gitDiff: Tool = async (workspace, { path }) => {
  let diff = "";
  for (const [layer, title] of [
    ["working", "Uncommitted"],
    ["proposed", "Proposed, on top of that"],
  ] as const) {
    const changes = workspace.changes(layer).filter((change) => matcherOf(path)(change.path));
    if (changes.length > 0) diff += `# ${title}\n`;
    for (const change of changes)
      if (diff.length <= LONGEST_RESULT) diff += await patchOf(workspace, change);
  }
  if (diff.length > LONGEST_RESULT)
    return `${diff.slice(0, LONGEST_RESULT)}\n[Cut. Give a path to see more.]`;
  return diff || "There are no changes.";
};

const gitCommit: Tool = (workspace, { message, branch, is_new, pull_request }, session) => {
  if (workspace.edits.proposed.size > 0)
    throw new Error(
      "Nothing was committed. Ask the user to accept or reject the proposed changes first.",
    );
  // The user has approved a commit to the branch that is named, and to no other.
  const open = workspace.project.branch;
  if (!is_new && branch !== open)
    throw new Error(`Nothing was committed, because the open branch is ${open}, not ${branch}.`);
  const newBranch = is_new ? branch : undefined;
  return session.commit(workspace, workspace.changes("working"), {
    message,
    newBranch,
    pullRequest: pull_request,
  });
};

const runCommand: Tool = async (workspace, { command }, session, signal) => {
  const outcome = await session.run(workspace, command, signal);
  return `${verdictOf(outcome)}\n${outcome.output}`;
};

const TOOLS = {
  list_files: listFiles,
  search_files: searchFiles,
  read_file: readFile,
  write_file: writeFile,
  search_replace: searchReplace,
  move_file: moveFile,
  delete_file: deleteFile,
  git_status: gitStatus,
  git_diff: gitDiff,
  git_commit: gitCommit,
  run_command: runCommand,
};

export function handleTools(session: Session): void {
  for (const [name, tool] of Object.entries(TOOLS))
    session.ctx.tools.handle(name, async (args, { signal }) =>
      tool(await session.current(), args, session, signal),
    );
}
