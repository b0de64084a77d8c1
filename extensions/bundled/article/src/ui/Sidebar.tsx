import { FilePlus, Upload } from "lucide";
import { useMemo } from "preact/hooks";
import { chooseFiles } from "../../../_desk/src/files";
import { leaveSidebar } from "../../../_desk/src/mode";
import { IconButton, openDialog } from "../../../_desk/src/widgets";
import type { Session } from "../session";
import type { Sheet } from "../sheet";
import { sectionsOf, titleOf } from "../text/sections";
import { SetUp } from "./dialogs";

const MARKDOWN = ".md,.markdown,.mdown,.mdx,.txt,text/markdown,text/plain";

export const startArticle = (session: Session) =>
  session.attempt(async () =>
    (await session.create().finally(leaveSidebar)).editor.commands.focus(),
  );

export const importFiles = (session: Session) =>
  chooseFiles(
    (files) => session.attempt(() => session.import(files).finally(leaveSidebar)),
    MARKDOWN,
  );

export function Sidebar({ session }: { session: Session }) {
  const sheet = session.sheet.value;
  return (
    <>
      <div class="desk-heading">
        <h2>Articles</h2>
        <IconButton icon={Upload} label="Import Markdown" onClick={() => importFiles(session)} />
        <IconButton icon={FilePlus} label="New article" onClick={() => startArticle(session)} />
      </div>
      <nav aria-label="Articles" class="ar-articles">
        {session.articles.value.map(({ id, title }) => (
          <button
            key={id}
            type="button"
            class="desk-row"
            aria-current={id === sheet?.id}
            onClick={() => session.attempt(() => session.open(id).finally(leaveSidebar))}
          >
            <span class="truncate">{id === sheet?.id ? <Title sheet={sheet} /> : title}</span>
          </button>
        ))}
      </nav>
      {!session.canFetch.value && (
        <button
          type="button"
          class="desk-row link"
          onClick={() => openDialog(<SetUp ctx={session.ctx} />)}
        >
          Set up research
        </button>
      )}
      {sheet && <Outline session={session} sheet={sheet} />}
    </>
  );
}

const Title = ({ sheet }: { sheet: Sheet }) => <>{titleOf(sheet.shown.value.doc)}</>;

function Outline({ session, sheet }: { session: Session; sheet: Sheet }) {
  const { doc, selection } = sheet.shown.value;
  const sections = sectionsOf(doc).filter(({ title }) => title);
  const here = sections.findLast(({ pos }) => pos <= selection.from)?.number;
  const top = Math.min(...sections.map(({ level }) => level));
  const go = (number: number) => () => {
    leaveSidebar();
    session.pane.value = "work";
    requestAnimationFrame(() => sheet.goTo(sectionsOf(sheet.doc)[number]?.pos ?? 0));
  };
  const drawn = sections.map(({ number, level, title, suggestions }) => [
    number,
    level,
    title,
    suggestions,
  ]);
  return useMemo(
    () => (
      <nav aria-label="Outline">
        <div class="desk-heading">
          <h2>Outline</h2>
        </div>
        {sections.length === 0 && <p class="hint ar-aside">Headings appear here.</p>}
        {sections.map(({ number, level, title, suggestions }) => (
          <button
            key={number}
            type="button"
            class="desk-row"
            style={{ "--depth": level - top }}
            aria-current={number === here}
            onClick={go(number)}
          >
            <span class="truncate">{title}</span>
            {suggestions > 0 && (
              <span class="ar-count">
                {suggestions}
                <span class="visually-hidden"> to review</span>
              </span>
            )}
          </button>
        ))}
      </nav>
    ),
    [sheet, here, drawn.join()],
  );
}
