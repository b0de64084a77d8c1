// Filled in by static/build.js.
declare const LAZY_ASSETS: Record<
  "highlight.js" | "apps.js" | "worker.js" | "worker-dom.js",
  string
>;
