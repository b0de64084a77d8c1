import { drawMode, drawn, type Mode } from "../../_desk/src/mode";
import { Session } from "./session";
import { handleTools } from "./tools";
import { Desk } from "./ui/Desk";
import { Verdict } from "./ui/References";
import { Sidebar } from "./ui/Sidebar";
import "./ui/article.css";
import "./ui/text.css";

const listening = new AbortController();
let mode: Mode | undefined;
let session: Session | undefined;

function guardWork(): void {
  const { signal } = listening;
  const saver = () => session?.sheet.peek()?.saver;
  const flush = () => {
    void saver()?.keepDraft();
    void saver()?.save();
  };
  const holdIfUnsafe = (event: Event) => {
    flush();
    if (saver()?.hasDraft.peek() === false && !saver()?.isSaved.peek()) event.preventDefault();
  };
  addEventListener("beforeunload", holdIfUnsafe, { signal });
  for (const name of ["pagehide", "blur", "online", "visibilitychange"])
    addEventListener(name, flush, { signal });
  for (const name of ["focus", "online"])
    addEventListener(name, () => session?.catchUp(), { signal });
}

Extensions.register({
  id: "article",
  async init(ctx) {
    session = new Session(ctx);
    handleTools(session, session.resume());
    guardWork();
    ctx.renderers.toolResult("check_citation", ({ result }) =>
      typeof result?.confirmed === "boolean"
        ? drawn("div", "ar", <Verdict claim={result.claim} check={result} />)
        : null,
    );
    await ctx.assets.load("vendor/main.css");
    mode = drawMode(ctx, "ar", <Desk session={session} />, <Sidebar session={session} />);
    ctx.surfaces.register("article", { activate: mode.activate });
  },
  destroy() {
    listening.abort();
    mode?.remove();
    session?.close();
  },
});
