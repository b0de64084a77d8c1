import { type ComponentChild, Fragment, h } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { CopyButton } from "../ui/widgets/CopyButton";
import { highlighter, typesetter } from "./on-demand";
import type { Branch, Tree } from "./parse";
import { MarkdownStream } from "./stream";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const EMBEDDED_IMAGE = /^data:image\/(png|jpeg|gif|webp);/i;

export function Markdown({ text, finished }: { text: string; finished: boolean }) {
  const stream = useMemo(() => new MarkdownStream(), []);
  const blocks = useMemo(() => stream.update(text, finished), [text, finished]);
  return <div class="markdown">{blocks.map(draw)}</div>;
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
      return <CodeBlock language={attrs.language ?? ""} pieces={children as string[]} />;
    case "maths":
    case "maths_display":
      return <Maths tex={children.join("")} display={tag === "maths_display"} />;
    case "image":
      return <Picture src={attrs.src ?? ""} alt={children.join("")} />;
    case "a":
      return link(attrs.href ?? "", children.map(draw));
    case "table":
      return (
        <div class="table-box">
          <table>{children.map(draw)}</table>
        </div>
      );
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

function Maths({ tex, display }: { tex: string; display: boolean }) {
  const library = typesetter();
  const host = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    host.current?.replaceChildren(library?.typeset(tex, display) ?? tex);
  }, [library, tex, display]);
  return <span ref={host} class={display ? "maths maths-display" : "maths"} />;
}
