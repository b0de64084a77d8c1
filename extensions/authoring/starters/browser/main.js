/// <reference path="./switchboard.d.ts" />

Extensions.register({
  id: "$id",
  init(ctx) {
    ctx.tools.handle("count_words", ({ text }) => {
      return { words: text.split(/\s+/).filter(Boolean).length };
    });
  },
});
