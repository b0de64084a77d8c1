/** Every page loads this, since any chat may hold a citation. The rest loads on first use. */

import type { Views } from "./lazy/views";

let views: Promise<Views> | undefined;

Extensions.register({
  id: "knowledge",
  init(ctx) {
    async function load(): Promise<Views> {
      try {
        await Promise.all(
          ["vendor/views.js", "vendor/views.css"].map((path) => ctx.assets.load(path)),
        );
        return globalThis.switchboardKnowledge(ctx);
      } catch (error) {
        views = undefined;
        throw error;
      }
    }
    const loaded = () => (views ??= load());
    ctx.renderers.inline({ open: "[DOC:", close: "]" }, async ({ text }) =>
      (await loaded()).citation(text),
    );
    ctx.renderers.toolResult("knowledge-index/search_knowledge", async ({ result }) =>
      (await loaded()).found(result),
    );
    let isOpen = false;
    ctx.surfaces.register("knowledge", {
      async activate() {
        isOpen = true;
        const ready = await loaded();
        if (isOpen) ready.open();
      },
      deactivate() {
        isOpen = false;
      },
    });
  },
  destroy() {
    void views?.then((loaded) => loaded.stop());
  },
});
