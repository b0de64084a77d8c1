import { ChevronsDownUp, ChevronsUpDown } from "lucide";
import { useMemo, useRef } from "preact/hooks";
import { t, tn } from "../core/i18n";
import { CopyButton } from "../ui/widgets/CopyButton";
import { useFlag } from "../ui/widgets/flag";
import { IconButton } from "../ui/widgets/Icon";
import { highlighter } from "./on-demand";
import { inRuns } from "./runs";

// About a screenful.
const PIECES_A_RUN = 3;

const linesIn = (code: string) => (code ? code.replace(/\n$/, "").split("\n").length : 0);

/** Code that is still growing comes in pieces, of which only the last changes. */
export function CodeBlock({ language, pieces }: { language: string; pieces: string[] }) {
  const folded = useFlag();
  const linesBefore = useRef([0]).current;
  linesBefore.length = Math.min(linesBefore.length - 1, pieces.length) || 1;
  for (const piece of pieces.slice(linesBefore.length - 1)) {
    linesBefore.push((linesBefore.at(-1) ?? 0) + linesIn(piece));
  }
  const drawPiece = (code: string, index: number) => (
    <Piece key={index} code={code} language={language} linesBefore={linesBefore[index] ?? 0} />
  );
  return (
    <div class="code-block">
      <div class="code-bar">
        <span class="code-language">{language || "text"}</span>
        {folded.isOn && tn("{count} line hidden", "{count} lines hidden", linesBefore.at(-1) ?? 0)}
        <IconButton
          icon={folded.isOn ? ChevronsUpDown : ChevronsDownUp}
          label={folded.isOn ? t("Expand code") : t("Collapse code")}
          class="fold"
          onClick={folded.toggle}
        />
        <CopyButton label={t("Copy code")} text={() => pieces.join("").replace(/\n$/, "")} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it */}
      <pre tabIndex={0} hidden={folded.isOn}>
        <code key={language}>{inRuns("span", pieces, drawPiece, PIECES_A_RUN)}</code>
      </pre>
    </div>
  );
}

interface PieceProps {
  code: string;
  language: string;
  linesBefore: number;
}

function Piece({ code, language, linesBefore }: PieceProps) {
  const library = language ? highlighter() : null;
  return useMemo(() => {
    const html = library?.highlight(code, language);
    // The style sheet draws the numbers, so that they are never selected or copied.
    const numbers = Array.from({ length: linesIn(code) }, (_, n) => linesBefore + n + 1).join("\n");
    // highlight.js escapes the code, and adds only spans.
    return html ? (
      <span data-lines={numbers} dangerouslySetInnerHTML={{ __html: html }} />
    ) : (
      <span data-lines={numbers}>{code}</span>
    );
  }, [library, code, language, linesBefore]);
}
