/** The main area: the article, and the assistant beside it. */

import { Download, History, Trash2 } from "lucide";
import { Split } from "../../../_desk/src/Split";
import { Button, Holder, IconButton, Notice, openDialog, Start } from "../../../_desk/src/widgets";
import type { Saver } from "../saving/saver";
import type { Session } from "../session";
import type { Sheet } from "../sheet";
import { wordsOf } from "../text/sections";
import { suggestionsOf } from "../text/suggestions";
import { Delete, Export } from "./dialogs";
import { References } from "./References";
import { importFiles, startArticle } from "./Sidebar";
import { Toolbar } from "./Toolbar";
import { Versions } from "./Versions";

const waitingIn = (sheet: Sheet | null) =>
  sheet ? suggestionsOf(sheet.shown.value.doc).length : 0;

export function Desk({ session }: { session: Session }) {
  const sheet = session.sheet.value;
  return (
    <Split
      ctx={session.ctx}
      pane={session.pane}
      label="Article"
      waiting={() => waitingIn(session.sheet.value)}
    >
      <Notice of={session.problem} kind="problem">
        {session.problem}
      </Notice>
      {sheet ? (
        <Work key={sheet.id} session={session} sheet={sheet} />
      ) : (
        <Welcome session={session} />
      )}
    </Split>
  );
}

function Welcome({ session }: { session: Session }) {
  return (
    <Start isResuming={session.isResuming.value} title="Write an article">
      <p class="lead">
        The assistant beside it researches, checks citations and suggests edits. Nothing changes
        until you accept it.
      </p>
      <div class="ar-choices">
        <button type="button" class="button primary" onClick={() => startArticle(session)}>
          Start writing
        </button>
        <button type="button" class="button" onClick={() => importFiles(session)}>
          Open Markdown files
        </button>
      </div>
    </Start>
  );
}

function Work({ session, sheet }: { session: Session; sheet: Sheet }) {
  return (
    <>
      <Toolbar sheet={sheet} />
      <Notice of={sheet.saver.notice} kind="asking">
        {sheet.saver.notice}
      </Notice>
      <div class="ar-page">
        <Holder node={sheet.element} />
        <References ctx={session.ctx} sheet={sheet} />
      </div>
      <Review sheet={sheet} />
      <div class="ar-bar ar-foot">
        <Words sheet={sheet} />
        <Saving saver={sheet.saver} />
        <IconButton
          icon={History}
          label="Versions"
          onClick={() => openDialog(<Versions session={session} sheet={sheet} />)}
        />
        <IconButton
          icon={Download}
          label="Export"
          onClick={() => openDialog(<Export sheet={sheet} />)}
        />
        <IconButton
          icon={Trash2}
          label="Delete article"
          onClick={() => openDialog(<Delete session={session} sheet={sheet} />)}
        />
      </div>
    </>
  );
}

function Review({ sheet }: { sheet: Sheet }) {
  const count = waitingIn(sheet);
  function showNext(): void {
    const all = [...sheet.element.querySelectorAll(".ar-suggestion")];
    const next = all[(all.findIndex((card) => card.classList.contains("shown")) + 1) % all.length];
    for (const card of all) card.classList.toggle("shown", card === next);
    next?.scrollIntoView({ block: "center" });
    next?.querySelector<HTMLElement>("button:last-child")?.focus({ preventScroll: true });
  }
  return (
    <div role="status">
      {count > 0 && (
        <div class="desk-banner asking ar-review">
          <p>{count === 1 ? "1 suggestion" : `${count} suggestions`}</p>
          <Button onClick={showNext}>Next</Button>
          <Button onClick={() => sheet.settleAll(false)}>Reject all</Button>
          <Button onClick={() => sheet.settleAll(true)}>Accept all</Button>
        </div>
      )}
    </div>
  );
}

function Words({ sheet }: { sheet: Sheet }) {
  const words = wordsOf(sheet.shown.value.doc);
  return <span class="hint">{words === 1 ? "1 word" : `${words.toLocaleString()} words`}</span>;
}

function Saving({ saver }: { saver: Saver }) {
  const problem = !saver.isSaved.value && saver.problem.value;
  const safety = saver.hasDraft.value
    ? "Your changes are kept in this browser."
    : "Keep this tab open.";
  return (
    <span class="hint ar-saving">
      {!problem && (saver.isSaved.value ? "Saved" : "Saving…")}
      <span role="alert">{problem && `Not saved yet. ${problem} ${safety}`}</span>
    </span>
  );
}
