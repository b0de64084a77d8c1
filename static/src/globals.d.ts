// Filled in by static/build.js.
declare const LAZY_ASSETS: Record<
  "highlight.js" | "apps.js" | "typeset.js" | "worker.js" | "worker-dom.js",
  string
>;
