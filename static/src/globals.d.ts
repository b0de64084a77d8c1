// Filled in by static/build.js.
declare const LAZY_ASSETS: Record<"highlight.js" | "maths.js" | "katex.css", string>;
declare const WORKER_RUNTIME: string;
