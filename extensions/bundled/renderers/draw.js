// This runs in the page, where a top-level name would be a global.
globalThis.switchboardRenderers = (() => {
  const HTML_PREVIEW_HEIGHT = 420;
  const FORMULA = /^\s*[=+\-@＝＋－＠]/;
  const NUMBER = /^[+-]?(\d[\d,]*\.?\d*|\.\d+)(e[+-]?\d+)?%?$/i;
  const darkSystem = matchMedia("(prefers-color-scheme: dark)");

  function element(tag, className, ...children) {
    const node = Object.assign(document.createElement(tag), { className });
    node.append(...children);
    return node;
  }

  const button = (label, onclick) =>
    Object.assign(element("button", "", label), { type: "button", onclick });

  function copyButton(text, label = "Copy") {
    const copy = button(label, async () => {
      copy.textContent = (await writeToClipboard(text)) ? "Copied" : "Not copied";
      setTimeout(() => copy.replaceChildren(label), 1500);
    });
    return copy;
  }

  /** Plain HTTP has no `navigator.clipboard`. */
  function writeToClipboard(text) {
    if (navigator.clipboard)
      return navigator.clipboard.writeText(text).then(
        () => true,
        () => false,
      );
    const focused = document.activeElement;
    const holder = document.body.appendChild(element("textarea", "rendered-clipboard", text));
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    focused?.focus();
    return copied;
  }

  /** A code block that can show a drawing in place of its source. */
  function figure({ language, text }, drawingLabel, onShow = () => {}) {
    const source = text.replace(/\n$/, "");
    const code = element("code", "", source);
    code.dataset.lines = source
      .split("\n")
      .map((_, index) => index + 1)
      .join("\n");
    const listing = Object.assign(element("pre", "", code), { tabIndex: 0 });
    const fold = button("Collapse", () => {
      fold.textContent = node.classList.toggle("folded") ? "Expand" : "Collapse";
    });
    fold.className = "fold";
    const stage = element("div", "rendered-stage");
    const toggle = button("", () => show(stage.hidden));
    const bar = element(
      "div",
      "rendered-bar",
      element("span", "", language),
      toggle,
      fold,
      copyButton(source),
    );
    const node = element("div", "rendered", bar, stage, listing);
    function show(drawing) {
      [stage.hidden, listing.hidden] = [!drawing, drawing];
      node.classList.remove("folded");
      fold.textContent = "Collapse";
      toggle.textContent = drawing ? "Source" : drawingLabel;
      onShow(drawing, stage);
    }
    return { node, code, stage, toggle, show };
  }

  /** Null for TeX that KaTeX cannot read, such as a whole document. */
  function typeset(tex, displayMode) {
    let html;
    try {
      html = katex.renderToString(tex, {
        displayMode,
        strict: "ignore",
        trust: false,
        maxSize: 20,
      });
    } catch {
      return null;
    }
    // The page's policy forbids style attributes, which even `katex.render` sets on SVG and MathML.
    // KaTeX escapes quotes in text, so this finds only its own attributes.
    const maths = element(displayMode ? "div" : "span", "rendered-maths");
    maths.innerHTML = html.replaceAll(' style="', ' data-style="');
    for (const styled of maths.querySelectorAll("[data-style]")) {
      styled.style.cssText = styled.dataset.style;
      styled.removeAttribute("data-style");
    }
    return maths;
  }

  function mathsBlock(_ctx, block) {
    // Models often put the markers inside the fence too.
    const maths = typeset(
      block.text.trim().replace(/^(?:\$\$|\\\[)(.*)(?:\$\$|\\\])$/s, "$1"),
      true,
    );
    if (!maths) return null;
    const { node, stage, show } = figure(block, "Formula");
    stage.append(maths);
    show(true);
    return node;
  }

  function isDark() {
    const { theme } = document.documentElement.dataset;
    return theme === "dark" || (theme !== "light" && darkSystem.matches);
  }

  function recolourDiagrams() {
    for (const node of document.querySelectorAll(".rendered.diagram")) node.redraw();
  }

  const themeChoice = new MutationObserver(recolourDiagrams);
  const awaitedDiagrams = new Map();
  let nextDiagram = 0;
  let mermaidFrame;

  /** Every diagram is laid out in one frame, so that Mermaid starts only once. */
  function startMermaid(ctx) {
    themeChoice.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    darkSystem.addEventListener("change", recolourDiagrams);
    const frame = ctx.ui.frame({
      title: "Mermaid",
      html: "",
      assets: ["vendor/mermaid.js", "diagram.js"],
    });
    frame.style.display = "none";
    frame.addEventListener("message", ({ data }) => {
      awaitedDiagrams.get(data.id)?.(data);
      awaitedDiagrams.delete(data.id);
    });
    return document.body.appendChild(frame);
  }

  function layOut(ctx, text) {
    mermaidFrame ??= startMermaid(ctx);
    const id = nextDiagram++;
    mermaidFrame.post({ id, text, dark: isDark() });
    return new Promise((resolve) => awaitedDiagrams.set(id, resolve));
  }

  async function diagram(ctx, block) {
    const { node, stage, toggle, show } = figure(block, "Diagram");
    const wasDark = isDark();
    const { svg, error } = await layOut(ctx, block.text);
    show(Boolean(svg));
    if (!svg) {
      toggle.remove();
      node.append(element("p", "rendered-error", `This diagram could not be drawn. ${error}`));
      return node;
    }
    const display = ({ svg }) => {
      const html = `<body style="margin: 0; text-align: center">${svg}`;
      if (svg) stage.replaceChildren(ctx.ui.frame({ title: "Diagram", html }));
    };
    display({ svg });
    node.classList.add("diagram");
    node.redraw = () => layOut(ctx, block.text).then(display);
    if (wasDark !== isDark()) node.redraw();
    return node;
  }

  /** A model wrote this, so it runs only after a click, and stops when the source is back. */
  function preview(ctx, block) {
    const isSvg = block.language.toLowerCase() === "svg";
    const fitted =
      "<style>svg { display: block; max-width: 100%; height: auto; max-height: 600px; margin: auto }</style>";
    const options = isSvg
      ? { title: "SVG preview", html: fitted + block.text }
      : { title: "HTML preview", html: block.text, height: HTML_PREVIEW_HEIGHT };
    const { node, code, show } = figure(block, "Preview", (running, stage) => {
      stage.replaceChildren(...(running ? [ctx.ui.frame(options)] : []));
    });
    // highlight.js escapes the code, and adds only spans.
    code.innerHTML = switchboardHighlight.highlightMarkup(code.textContent);
    node.classList.add("runnable");
    show(false);
    return node;
  }

  /** What a spreadsheet reads as text or a number, and never as a formula. */
  function field(cell, needsQuotes) {
    const text = FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell;
    return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  const csvField = (cell) => field(cell, /[",;\t\r\n]/);
  const pastedField = (cell) => field(cell, /^"|[\t\r\n]/);

  function tableButtons(ctx, { rows }) {
    // Without the byte order mark, Excel does not read the file as UTF-8.
    const text = `\ufeff${rows.map((row) => `${row.map(csvField).join(",")}\r\n`).join("")}`;
    const download = ctx.ui.download({
      label: "Download CSV",
      name: "table.csv",
      type: "text/csv",
      text,
    });
    const copy = copyButton(
      rows.map((row) => row.map(pastedField).join("\t")).join("\n"),
      "Copy table",
    );
    copy.className = "button";
    return element("div", "rendered-download", copy, download);
  }

  return {
    inlineMaths: (_ctx, { text }) => typeset(text, false),
    displayMaths: (_ctx, { text }) => typeset(text, true),
    mathsBlock,
    diagram,
    preview,
    tableButtons,
    stop() {
      mermaidFrame?.remove();
      themeChoice.disconnect();
      darkSystem.removeEventListener("change", recolourDiagrams);
    },
  };
})();
