// Filled in by static/build.js.
declare const LAZY_ASSETS: Record<"highlight.js" | "worker.js" | "worker-dom.js", string>;
