import { render } from "preact";
import { Session } from "./session";
import { handleTools } from "./tools";
import { Desk } from "./ui/Desk";
import { Sidebar } from "./ui/Sidebar";
import "./ui/code.css";
import "./ui/editor.css";

const listening = new AbortController();
const main = Object.assign(document.createElement("div"), { className: "ed desk" });
const sidebar = Object.assign(document.createElement("div"), { className: "ed ed-sidebar" });

function guardWork(session: Session): void {
  const { signal } = listening;
  const workspace = () => session.workspace.peek();
  const holdIfUnsaved = (event: Event) => {
    if (workspace()?.edits.isSaved.peek() !== false) return;
    void workspace()?.edits.save();
    event.preventDefault();
  };
  addEventListener("beforeunload", holdIfUnsaved, { signal });
  addEventListener("blur", () => workspace()?.edits.save(), { signal });
  session.ctx.storage.user.onChange(() => session.attempt(() => workspace()?.catchUp()));
}

Extensions.register({
  id: "editor",
  async init(ctx) {
    const session = new Session(ctx);
    session.resume();
    handleTools(session);
    guardWork(session);
    await ctx.assets.load("vendor/main.css");
    render(<Desk session={session} />, main);
    render(<Sidebar session={session} />, sidebar);
    ctx.surfaces.register("editor", {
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
  },
});
