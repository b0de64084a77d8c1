/// <reference path="../../authoring/switchboard.d.ts" />

// Every page loads this file, so it only says what can be drawn. The rest loads on first use.
Extensions.register({
  id: "renderers",
  init(ctx) {
    const lazy =
      (name, ...libraries) =>
      async (subject) => {
        await Promise.all(
          ["draw.js", "draw.css", ...libraries].map((path) => ctx.assets.load(path)),
        );
        return globalThis.switchboardRenderers[name](ctx, subject);
      };
    const katex = ["vendor/katex.js", "vendor/katex.css"];
    ctx.renderers.inline({ open: "$$", close: "$$" }, lazy("displayMaths", ...katex));
    ctx.renderers.inline({ open: "\\[", close: "\\]" }, lazy("displayMaths", ...katex));
    ctx.renderers.inline({ open: "$", close: "$" }, lazy("inlineMaths", ...katex));
    ctx.renderers.inline({ open: "\\(", close: "\\)" }, lazy("inlineMaths", ...katex));
    ctx.renderers.block(["math", "latex"], lazy("mathsBlock", ...katex));
    ctx.renderers.block("mermaid", lazy("diagram"));
    ctx.renderers.block(["html", "svg"], lazy("preview", "vendor/highlight.js"));
    ctx.renderers.table(lazy("tableButtons"));
  },
  destroy() {
    globalThis.switchboardRenderers?.stop();
  },
});
