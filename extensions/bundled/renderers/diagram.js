// Runs in a diagram's frame, since Mermaid needs inline styles and draws what a model wrote.

let source = "";
let drawing = Promise.resolve();

async function draw(dark) {
  document.documentElement.style.colorScheme = dark ? "dark" : "light";
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    theme: dark ? "dark" : "neutral",
  });
  const { svg } = await mermaid.render("diagram", source);
  document.body.style.cssText = "margin: 0; background: none; text-align: center";
  document.body.innerHTML = svg;
}

addEventListener("message", ({ data }) => {
  source = data.text ?? source;
  if (!source) return;
  drawing = drawing
    .then(() => draw(data.dark))
    .catch((error) => parent.postMessage({ error: String(error.message) }, "*"));
});

parent.postMessage({ ready: true }, "*");
