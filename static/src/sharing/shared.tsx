/** The page that a link opens. Its reader need not be signed in, and no extension runs in it. */

import { signal } from "@preact/signals";
import { render } from "preact";
import { useEffect } from "preact/hooks";
import { language, t } from "../core/i18n";
import type { Addresses } from "../files/FileView";
import { formatMoment } from "../ui/format";
import { useAction } from "../ui/widgets/actions";
import { Spinner } from "../ui/widgets/Icon";
import { Problem } from "../ui/widgets/Notice";
import { drawMaths } from "./maths";
import { Reading, type Shown } from "./Reading";

// So many load at once, so that the browser's own search and print see all of a usual chat.
const PAGES_AT_ONCE = 5;

// It takes the place of the usual `boot`, which the shared widgets import and do not use here.
const share: { url: string; title: string; created_at: string; message_count: number } = JSON.parse(
  document.getElementById("boot")?.textContent ?? "",
);
const at: Addresses = { image: ({ id }) => `${share.url}/images/${id}` };
const pages = signal<Shown[][]>([]);
const shownCount = () => pages.value.reduce((sum, page) => sum + page.length, 0);

async function loadMore(): Promise<void> {
  for (let left = PAGES_AT_ONCE; left > 0 && shownCount() < share.message_count; left--) {
    const response = await fetch(`${share.url}/pages/${pages.value.length}`).catch(() => null);
    if (response?.status === 404) throw new Error(t("This link no longer works."));
    if (!response?.ok) throw new Error(t("The server could not be reached."));
    pages.value = [...pages.value, await response.json()];
  }
}

function SharedChat() {
  const { run, busy, error } = useAction(loadMore);
  useEffect(() => void run(), []);
  const shown = shownCount();
  return (
    <main class="column reading">
      <header>
        <h1 dir="auto">{share.title || t("Shared chat")}</h1>
        <p class="lead">
          {t("A copy of a chat as of {time}. Anyone who has this link can read it.", {
            time: formatMoment(share.created_at),
          })}
        </p>
      </header>
      {pages.value.map((messages, index) => (
        <Reading key={index} messages={messages} at={at} />
      ))}
      <Problem text={error} retry={run} />
      {busy && <Spinner label={t("Loading")} />}
      {shown > 0 && shown < share.message_count && !error && (
        <button type="button" class="button" onClick={run}>
          {t("Show more ({shown} of {total} messages so far)", {
            shown: shown.toLocaleString(language),
            total: share.message_count.toLocaleString(language),
          })}
        </button>
      )}
    </main>
  );
}

drawMaths();
render(<SharedChat />, document.getElementById("app") as HTMLElement);
