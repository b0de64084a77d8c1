import type { Attrs } from "@tiptap/pm/model";
import { diffWordsWithSpace } from "diff";
import { useMemo } from "preact/hooks";
import { Button } from "../../../_desk/src/widgets";
import type { Sheet } from "../sheet";

/** Past the time limit, all of the one is shown as replaced by all of the other. */
export function Difference({ before, after }: { before: string; after: string }) {
  const parts = useMemo(
    () =>
      diffWordsWithSpace(before, after, { timeout: 300 }) ?? [
        { value: before, removed: true, added: false },
        { value: after, removed: false, added: true },
      ],
    [before, after],
  );
  return (
    <p class="ar-difference">
      {parts.map(({ value, added, removed }, index) => {
        if (added) return <ins key={index}>{value}</ins>;
        return removed ? <del key={index}>{value}</del> : value;
      })}
    </p>
  );
}

export function Suggestion(props: {
  sheet: Sheet;
  attrs: Attrs;
  current: string;
  result: string | null;
}) {
  const { sheet, attrs, current, result } = props;
  const settle = (isAccepted: boolean) => () => {
    sheet.settle(attrs.id, isAccepted);
    sheet.editor.view.focus();
  };
  return (
    <section class="ar-suggestion" aria-label="Suggestion">
      <Difference before={result === null ? attrs.before : current} after={result ?? attrs.after} />
      <footer>
        <span class="hint">
          {result === null ? "You have since changed these words, and yours stay." : attrs.reason}
        </span>
        <Button onClick={settle(false)}>Reject</Button>
        {(result !== null || attrs.after) && (
          <Button kind="primary" onClick={settle(true)}>
            {result === null ? "Add below" : "Accept"}
          </Button>
        )}
      </footer>
    </section>
  );
}
