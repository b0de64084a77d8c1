import { type ComponentChild, createContext, Fragment, h } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { markers, renderersOf } from "../extensions/contributions";
import { Rendered } from "../ui/extensions/Rendered";
import { CopyButton } from "../ui/widgets/CopyButton";
import { highlighter } from "./on-demand";
import type { Branch, Tree } from "./parse";
import { MarkdownStream } from "./stream";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const EMBEDDED_IMAGE = /^data:image\/(png|jpeg|gif|webp);/i;

/** Renderers get a block only once it can no longer change. */
const Finished = createContext(false);

export function Markdown({ text, finished }: { text: string; finished: boolean }) {
  const stream = useMemo(() => new MarkdownStream(markers.value), [markers.value]);
  const blocks = useMemo(() => stream.update(text, finished), [stream, text, finished]);
  return (
    <div class="markdown">
      <Finished.Provider value={finished}>{blocks.map(draw)}</Finished.Provider>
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
      return <Table sections={children as Branch[]} />;
    case "th":
    case "td":
      return h(tag, { "data-align": attrs.style?.split(":")[1] }, children.map(draw));
    case "ol":
      return <ol start={Number(attrs.start ?? 1)}>{children.map(draw)}</ol>;
    default:
      return h(tag, null, children.map(draw));
  }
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
  return <span class="remote-image">{link(src, alt ? `Image: ${alt}` : "Image")}</span>;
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

function Table({ sections }: { sections: Branch[] }) {
  const rows = () =>
    sections.flatMap(({ children }) => children as Branch[]).map((row) => row.children.map(textOf));
  return (
    <>
      <div class="table-box">
        <table>{sections.map(draw)}</table>
      </div>
      {useContext(Finished) && (
        <Rendered subject="table" what={JSON.stringify({ rows: rows() })} class="beside" />
      )}
    </>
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

function CodeBlock({ language, pieces }: { language: string; pieces: string[] }) {
  return (
    <div class="code-block">
      <div class="code-bar">
        <span class="code-language">{language || "text"}</span>
        <CopyButton label="Copy code" text={() => pieces.join("").replace(/\n$/, "")} />
      </div>
      <pre>
        <code>
          {pieces.map((code, index) => (
            <CodePiece key={index} code={code} language={language} />
          ))}
        </code>
      </pre>
    </div>
  );
}

function CodePiece({ code, language }: { code: string; language: string }) {
  const library = language ? highlighter() : null;
  const html = useMemo(() => library?.highlight(code, language), [library, code, language]);
  // highlight.js escapes the code, and adds only spans.
  return html ? <span dangerouslySetInnerHTML={{ __html: html }} /> : <span>{code}</span>;
}
