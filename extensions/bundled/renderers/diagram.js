// Runs in a hidden frame, since Mermaid is large and reads what a model wrote. It answers with SVG.

// A longer message would have the frame closed.
const LONGEST_SVG = 700_000;
let queue = Promise.resolve();

async function draw({ text, dark }) {
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    theme: dark ? "dark" : "neutral",
  });
  const { svg } = await mermaid.render("diagram", text);
  if (svg.length > LONGEST_SVG) throw new Error("It is too large.");
  return { svg };
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  queue = queue
    .then(() => draw(data))
    .catch((error) => ({ error: String(error.message).split("\n")[0] }))
    .then((outcome) => parent.postMessage({ id: data.id, ...outcome }, "*"));
});
