import { drawMode, type Mode } from "../../_desk/src/mode";
import { Session } from "./session";
import { handleTools } from "./tools";
import { Desk } from "./ui/Desk";
import { Sidebar } from "./ui/Sidebar";
import "./ui/code.css";
import "./ui/editor.css";

const listening = new AbortController();
let mode: Mode | undefined;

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
    mode = drawMode(ctx, "ed", <Desk session={session} />, <Sidebar session={session} />);
    ctx.surfaces.register("editor", { activate: mode.activate });
  },
  destroy() {
    listening.abort();
    mode?.remove();
  },
});
