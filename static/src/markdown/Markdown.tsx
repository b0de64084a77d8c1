import { type ComponentChild, createContext, Fragment, h } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { t } from "../core/i18n";
import { markers, renderersOf } from "../extensions/contributions";
import { Rendered } from "../ui/extensions/Rendered";
import { CodeBlock } from "./CodeBlock";
import type { Branch, Tree } from "./parse";
import { inRuns, RUN, runsOf } from "./runs";
import { MarkdownStream } from "./stream";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const EMBEDDED_IMAGE = /^data:image\/(png|jpeg|gif|webp);/i;
const CALLOUT = /^\[!([a-z]{3,9})\]\s*(.*)$/i;
const CALLOUT_TITLES: Record<string, string> = {
  note: t("Note"),
  tip: t("Tip"),
  important: t("Important"),
  warning: t("Warning"),
  caution: t("Caution"),
};

/** Renderers get a block only once it can no longer change. */
const Finished = createContext(false);

export function Markdown({ text, finished }: { text: string; finished: boolean }) {
  const stream = useMemo(() => new MarkdownStream(markers.value), [markers.value]);
  const blocks = useMemo(() => stream.update(text, finished), [stream, text, finished]);
  return (
    <div class={finished ? "markdown" : "markdown growing"}>
      <Finished.Provider value={finished}>{inRuns("div", blocks, draw)}</Finished.Provider>
    </div>
  );
}

// Preact skips a component whose vnode it has seen, and a settled tree keeps its identity.
const drawn = new WeakMap<Branch, ComponentChild>();

function draw(tree: Tree): ComponentChild {
  if (typeof tree === "string") return tree;
  if (!drawn.has(tree)) drawn.set(tree, h(Fragment, null, drawBranch(tree)));
  return drawn.get(tree);
}

function drawBranch({ tag, attrs, children }: Branch): ComponentChild {
  switch (tag) {
    case "fence":
      return <Fence language={attrs.language ?? ""} pieces={children as string[]} />;
    case "marked":
      return <Marked open={attrs.open ?? ""} close={attrs.close ?? ""} text={children.join("")} />;
    case "image":
      return <Picture src={attrs.src ?? ""} alt={children.join("")} />;
    case "a":
      return link(attrs.href ?? "", children.map(draw));
    case "table":
      return <Table head={children[0] as Branch} body={children[1] as Branch} />;
    case "p":
      return <p data-cut={attrs.cut}>{children.map(draw)}</p>;
    case "blockquote":
      return quotation(children);
    case "th":
    case "td":
      return h(tag, { "data-align": attrs.style?.split(":")[1] }, children.map(draw));
    case "ol":
      return numbered(Number(attrs.start ?? 1), children);
    case "ul":
    case "li":
      return h(tag, null, inRuns("div", children, draw));
    default:
      return h(tag, null, children.map(draw));
  }
}

/** A run that the browser may skip would start its numbers afresh, so its first item has its own. */
function numbered(start: number, items: Tree[]): ComponentChild {
  const drawItem = (item: Tree, index: number) =>
    index > 0 && index % RUN === 0 ? (
      <li value={start + index}>{inRuns("div", (item as Branch).children, draw)}</li>
    ) : (
      draw(item)
    );
  return <ol start={start}>{inRuns("div", items, drawItem)}</ol>;
}

function link(href: string, label: ComponentChild): ComponentChild {
  if (!SAFE_LINK.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

/** Fetching an image would tell its host whatever the model put in the address. */
function Picture({ src, alt }: { src: string; alt: string }) {
  if (EMBEDDED_IMAGE.test(src)) return <img src={src} alt={alt} />;
  return (
    <span class="remote-image">
      {link(src, alt ? t("Image: {description}", { description: alt }) : t("Image"))}
    </span>
  );
}

function Marked({ open, close, text }: { open: string; close: string; text: string }) {
  return (
    <Rendered key={open} subject={`inline ${open}`} what={JSON.stringify({ text })} class="inline">
      {open + text + close}
    </Rendered>
  );
}

function textOf(tree: Tree): string {
  if (typeof tree === "string") return tree;
  const { open = "", close = "" } = tree.attrs;
  return tree.tag === "br" ? "\n" : open + tree.children.map(textOf).join("") + close;
}

function Table({ head, body }: { head: Branch; body?: Branch }) {
  const finished = useContext(Finished);
  const rows = (body?.children ?? []) as Branch[];
  const table = useRef<HTMLTableElement>(null);
  // Any new row may widen a column, and so move all the others. A long table's columns wait.
  const holdsColumns = !finished && rows.length > RUN;
  useLayoutEffect(() => {
    const element = table.current;
    if (!element || !holdsColumns) return;
    // `offsetWidth` may round down, and the widest word would then break.
    const widths = [...element.querySelectorAll("th")].map((cell) => `${cell.offsetWidth + 1}px`);
    element.style.setProperty("--columns", widths.join(" "));
    element.toggleAttribute("data-held", true);
    return () => {
      for (const name of element.getAttributeNames()) element.removeAttribute(name);
    };
  }, [holdsColumns]);
  const cells = () =>
    [...(head.children as Branch[]), ...rows].map((row) => row.children.map(textOf));
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it */}
      <div class="table-box" tabIndex={0}>
        <table ref={table}>
          {draw(head)}
          {runsOf("tbody", rows, draw)}
        </table>
      </div>
      {finished && (
        <Rendered subject="table" what={JSON.stringify({ rows: cells() })} class="beside" />
      )}
    </>
  );
}

/** A quotation that begins as `[!NOTE]` does on GitHub is a callout. */
function quotation(blocks: Tree[]): ComponentChild {
  const [first, ...rest] = blocks as Branch[];
  const [opening, ...words] = first?.tag === "p" ? first.children : [];
  const [, kind = "", sameLine = ""] = (typeof opening === "string" && CALLOUT.exec(opening)) || [];
  const title = CALLOUT_TITLES[kind.toLowerCase()];
  if (!title) return <blockquote>{inRuns("div", blocks, draw)}</blockquote>;
  const lead = sameLine
    ? [sameLine, ...words]
    : words.slice(Number((words[0] as Branch)?.tag === "br"));
  return (
    <div class="callout" role="note" data-kind={kind.toLowerCase()}>
      <strong>{title}</strong>
      {lead.length > 0 && <p data-cut={first?.attrs.cut}>{lead.map(draw)}</p>}
      {inRuns("div", rest, draw)}
    </div>
  );
}

function Fence({ language, pieces }: { language: string; pieces: string[] }) {
  const code = <CodeBlock language={language} pieces={pieces} />;
  const subject = `block ${language.toLowerCase()}`;
  if (!useContext(Finished) || renderersOf(subject).length === 0) return code;
  return (
    <Rendered
      key={subject}
      subject={subject}
      what={JSON.stringify({ language, text: pieces.join("") })}
      class="block"
    >
      {code}
    </Rendered>
  );
}
