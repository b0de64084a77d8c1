/** The project's files: as a tree, or those that a name or a text finds. */

import { useSignal } from "@preact/signals";
import { Busy, bind, literal, Problem, useAction } from "../../../_desk/src/widgets";
import { folderOf, nameOf } from "../paths";
import { search } from "../search";
import type { Props } from "./dialogs";
import { goTo, Tree, usePaths } from "./Tree";

const MOST_NAMES = 50;

export function PathLabel({ path }: { path: string }) {
  return (
    <span class="truncate">
      {nameOf(path)} <span class="hint">{folderOf(path)}</span>
    </span>
  );
}

/** Names match as the user types, and Enter searches inside the files. */
export function Files({ session, workspace }: Props) {
  workspace.revision.value;
  const paths = usePaths(workspace);
  const typed = useSignal("");
  const found = useSignal<(Awaited<ReturnType<typeof search>> & { text: string }) | null>(null);
  const text = typed.value.trim();
  const searching = useAction(async () => {
    if (text) found.value = { ...(await search(workspace, text)), text };
  });
  const words = text.toLowerCase().split(/\s+/);
  const named = text
    ? paths.filter((path) => words.every((word) => path.toLowerCase().includes(word)))
    : [];
  const result = found.value?.text === text ? found.value : null;
  return (
    <>
      <form onSubmit={searching.run}>
        <input
          type="search"
          class="ed-find"
          aria-label="Find a file or text"
          placeholder="Find a file or text"
          {...literal}
          {...bind(typed)}
        />
      </form>
      <div hidden={!!text}>
        <Tree session={session} workspace={workspace} />
      </div>
      {text && (
        <section aria-label="Found">
          <p class="ed-aside hint" role="status">
            {result
              ? `Lines found: ${result.matches.length}${result.hasMore ? " and more" : ""}`
              : "Press Enter to search inside files."}
          </p>
          {searching.busy && <Busy>Searching…</Busy>}
          <Problem text={searching.error} />
          {result?.matches.map(({ path, line, excerpt }) => (
            <button
              key={`${path}:${line}`}
              type="button"
              class="desk-row ed-match"
              title={`${path}:${line}`}
              onClick={() => goTo(session, path, { line })}
            >
              <PathLabel path={path} />
              <code class="truncate hint">{excerpt}</code>
            </button>
          ))}
          {named
            .sort((a, b) => a.length - b.length)
            .slice(0, MOST_NAMES)
            .map((path) => (
              <button
                key={path}
                type="button"
                class="desk-row"
                title={path}
                onClick={() => goTo(session, path)}
              >
                <PathLabel path={path} />
              </button>
            ))}
        </section>
      )}
    </>
  );
}
