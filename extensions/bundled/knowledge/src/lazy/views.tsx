import { render } from "preact";
import { drawMode, drawn } from "../../../_desk/src/mode";
import { dialog } from "../../../_desk/src/widgets";
import { placesIn } from "../places";
import { type Found, Session } from "../session";
import { Desk, Sidebar } from "../ui/Desk";
import "../ui/knowledge.css";
import { Citation, Passages } from "../ui/Passages";

export type Views = ReturnType<typeof start>;

declare global {
  var switchboardKnowledge: typeof start;
}

const Dialogs = () => dialog.value;

function start(ctx: Switchboard.Context) {
  const session = new Session(ctx);
  const { library } = session;
  const names = new Map<string, Promise<string | undefined>>();
  const mode = drawMode(ctx, "kn", <Desk session={session} />, <Sidebar session={session} />);
  // Outside the mode, since a citation opens in any chat.
  const dialogs = document.body.appendChild(drawn("div", "kn", <Dialogs />));
  const holdWhileAdding = (event: Event) =>
    session.arrivals.value.some(({ error }) => !error) && event.preventDefault();
  addEventListener("beforeunload", holdWhileAdding);
  ctx.events.on("settings.changed", () => void (mode.main.isConnected && session.refresh()));

  return {
    open() {
      ctx.ui.replace("surface-header", "");
      mode.activate();
      void session.refresh();
    },
    async citation(cited: string) {
      const chips = placesIn(cited).map(async (place, key) => {
        const asked = names.get(place.document) ?? library.nameOf(place.document);
        names.set(place.document, asked);
        asked.catch(() => names.delete(place.document));
        return <Citation key={key} library={library} place={place} name={await asked} />;
      });
      return chips.length > 0 ? drawn("span", "kn", <span>{await Promise.all(chips)}</span>) : null;
    },
    found(found: Found) {
      const count = found.passages.length;
      const details = (
        <>
          {found.note && <p class="hint">{found.note}</p>}
          {count > 0 && (
            <details>
              <summary>{count === 1 ? "1 passage found" : `${count} passages found`}</summary>
              <Passages library={library} passages={found.passages} />
            </details>
          )}
        </>
      );
      return drawn("div", "kn kn-found", details);
    },
    stop() {
      removeEventListener("beforeunload", holdWhileAdding);
      session.hasSidecar.value = false;
      mode.remove();
      render(null, dialogs);
      dialogs.remove();
    },
  };
}

globalThis.switchboardKnowledge = start;
