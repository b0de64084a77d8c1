import { render } from "preact";
import { Session } from "./session";
import { handleTools } from "./tools";
import { Desk } from "./ui/Desk";
import { Verdict } from "./ui/References";
import { Sidebar } from "./ui/Sidebar";
import "./ui/article.css";
import "./ui/text.css";

const listening = new AbortController();
const main = Object.assign(document.createElement("div"), { className: "ar desk" });
const sidebar = Object.assign(document.createElement("div"), { className: "ar ar-sidebar" });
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
    ctx.renderers.toolResult("check_citation", ({ result }) => {
      const card = Object.assign(document.createElement("div"), { className: "ar" });
      if (typeof result?.confirmed !== "boolean") return null;
      render(<Verdict claim={result.claim} check={result} />, card);
      return card;
    });
    await ctx.assets.load("vendor/main.css");
    render(<Desk session={session} />, main);
    render(<Sidebar session={session} />, sidebar);
    ctx.surfaces.register("article", {
      activate() {
        ctx.ui.replace("surface-main", main);
        ctx.ui.replace("surface-footer", "");
        ctx.ui.replace("sidebar-content", sidebar);
      },
    });
  },
  destroy() {
    listening.abort();
    for (const root of [main, sidebar]) render(null, root);
    session?.close();
  },
});
