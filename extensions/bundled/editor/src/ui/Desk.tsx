/** The main area: the code, and the chat beside it. */

import { useSignal } from "@preact/signals";
import { X } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { Split } from "../../../_desk/src/Split";
import {
  Button,
  bind,
  IconButton,
  literal,
  Notice,
  openDialog,
  Start,
} from "../../../_desk/src/widgets";
import { nameOf } from "../paths";
import { RUNNER, verdictOf } from "../running";
import type { Session } from "../session";
import { keyOf } from "../workspace";
import { NewFile, type Props } from "./dialogs";
import { FileView } from "./FileView";
import { Projects } from "./Projects";

export function Desk({ session }: { session: Session }) {
  const workspace = session.workspace.value;
  return (
    <Split ctx={session.ctx} pane={session.pane} label="Code" waiting={() => waitingIn(session)}>
      <News session={session} />
      {workspace ? (
        <Work key={keyOf(workspace.project)} session={session} workspace={workspace} />
      ) : (
        <Start isResuming={session.isResuming.value} title="Open a project">
          <p class="lead">
            Edit it yourself, or ask the model. Its changes come to you as diffs, to accept or
            reject.
          </p>
          <Projects session={session} />
        </Start>
      )}
    </Split>
  );
}

function waitingIn(session: Session): number {
  const workspace = session.workspace.value;
  workspace?.revision.value;
  return workspace?.changes("proposed").length ?? 0;
}

function News({ session: { notice } }: { session: Session }) {
  const { text, link, isProblem } = notice.value ?? {};
  return (
    <Notice of={notice} kind={isProblem ? "problem" : undefined}>
      {text}{" "}
      {link?.startsWith("http") && (
        <a href={link} target="_blank" rel="noreferrer">
          See the pull request
        </a>
      )}
    </Notice>
  );
}

function Work(props: Props) {
  const { session, workspace } = props;
  const shown = session.shown.value;
  return (
    <>
      <Tabs {...props} />
      {shown ? (
        <FileView {...props} shown={shown} />
      ) : (
        <div class="ed-empty">
          <p class="lead">Choose a file in the sidebar, or ask the model for a change.</p>
          <Button onClick={() => openDialog(<NewFile session={session} workspace={workspace} />)}>
            Create a file
          </Button>
        </div>
      )}
      <Output session={session} />
      <Foot {...props} />
    </>
  );
}

function Tabs({ session, workspace }: Props) {
  workspace.revision.value;
  const current = session.shown.value?.path;
  const strip = useRef<HTMLElement>(null);
  useEffect(() => {
    strip.current
      ?.querySelector(".current")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [current]);
  const { working, proposed } = workspace.edits;
  return (
    <nav class="ed-tabs" aria-label="Open files" ref={strip}>
      {session.tabs.value.map((path) => (
        <div key={path} class={path === current ? "current" : ""}>
          <button
            type="button"
            class="ed-tab"
            title={path}
            aria-current={path === current}
            onClick={() => session.show(path)}
          >
            {nameOf(path)}
            {(working.has(path) || proposed.has(path)) && (
              <span class="dot" role="img" aria-label="changed" />
            )}
          </button>
          <IconButton
            icon={X}
            label={`Close ${nameOf(path)}`}
            onClick={() => session.close(path)}
          />
        </div>
      ))}
    </nav>
  );
}

function Output({ session }: { session: Session }) {
  const run = session.lastRun.value;
  const text = useRef<HTMLPreElement>(null);
  useEffect(() => {
    text.current?.scrollTo(0, text.current.scrollHeight);
  }, [run]);
  if (!run) return null;
  const dismiss = () => {
    session.lastRun.value = null;
  };
  return (
    <section class="ed-output" aria-label="Output">
      <div class="ed-bar">
        <code class="truncate">$ {run.command}</code>
        <span
          class={`ed-facts hint ${run.outcome && run.outcome.exit_code !== 0 ? "failed" : ""}`}
          role="status"
        >
          {run.outcome ? verdictOf(run.outcome) : "Running…"}
        </span>
        {run.outcome ? (
          <IconButton icon={X} label="Close the output" onClick={dismiss} />
        ) : (
          <Button onClick={run.stop}>Stop the command</Button>
        )}
      </div>
      {run.outcome?.output && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
        <pre ref={text} tabIndex={0}>
          {run.outcome.output}
        </pre>
      )}
    </section>
  );
}

function Foot({ session, workspace }: Props) {
  workspace.revision.value;
  const command = useSignal("");
  const { isSaved, problem } = workspace.edits;
  const run = (event: Event) => {
    event.preventDefault();
    const isRunning = session.lastRun.value && !session.lastRun.value.outcome;
    // The output shows any failure.
    if (command.value.trim() && !isRunning) session.run(workspace, command.value).catch(() => {});
  };
  return (
    <>
      {problem.value && (
        <div class="desk-banner problem" role="alert">
          <p>
            Your latest changes are not saved, so keep this tab open or commit them. {problem.value}
          </p>
        </div>
      )}
      <div class="ed-foot">
        {session.ctx.dependencies.includes(RUNNER) && (
          <form onSubmit={run}>
            <input
              aria-label="Command"
              placeholder="Run a command on a copy"
              {...literal}
              {...bind(command)}
            />
          </form>
        )}
        <span class="hint">{isSaved.value ? "Saved" : "Saving…"}</span>
      </div>
    </>
  );
}
