import { t } from "../../core/i18n";
import type { ApprovalWords } from "../../core/types";
import { Exact } from "./Exact";

interface Props {
  /** The extension's name. Its words must not pass for the page's own. */
  author: string;
  words: ApprovalWords;
  args: unknown;
}

function fieldsOf(args: unknown): Record<string, unknown> {
  try {
    return Object(typeof args === "string" ? JSON.parse(args) : args);
  } catch {
    return {};
  }
}

/** A word with a space in it is quoted, so that it cannot pass for two. */
function shown(value: unknown, isItem = false): string {
  if (Array.isArray(value)) return value.map((each) => shown(each, true)).join(" ");
  const isPlain = typeof value === "string" && (!isItem || /^[^\s"]+$/.test(value));
  return isPlain ? value : (JSON.stringify(value) ?? "…");
}

/** What a tool's manifest asks about a call. An argument stands apart from the words around it. */
export function ApprovalQuestion({ author, words, args }: Props) {
  const fields = fieldsOf(args);
  const filled = (text: string) =>
    text.split(/\{(\w+)\}/).map((piece, index) =>
      index % 2 ? (
        <code key={index} class="exact">
          <Exact text={shown(fields[piece])} />
        </code>
      ) : (
        <Exact key={index} text={piece} />
      ),
    );
  const warnings = Object.entries(words.warnings).filter(
    ([name]) => (fields[name] ?? false) !== false,
  );
  return (
    <>
      {(words.question || warnings.length > 0) && (
        <p class="hint">
          <Exact text={t("In the words of {name}:", { name: author })} />
        </p>
      )}
      {words.question && <p class="question">{filled(words.question)}</p>}
      {warnings.map(([name, text]) => (
        <p key={name} class="caution">
          {filled(text)}
        </p>
      ))}
    </>
  );
}
