/** `ctx.ui.documents`: the user chooses files, the server reads them, and the extension gets their text. */

import { api } from "../../core/api";
import { messageOf } from "../../core/errors";
import { t } from "../../core/i18n";
import { upload } from "../../files/uploads";

type Tell = (news: Switchboard.DocumentNews) => void;

let nextId = 0;

async function textOf(file: File, onProgress: (share: number) => void) {
  const { id, name, width, warning } = await upload(file, new AbortController().signal, onProgress);
  try {
    if (width) throw new Error(t("This is an image, and has no text to read."));
    const { text } = await api<{ text: string }>("GET", `/files/${id}/text`);
    return { name, text, warning: warning ?? null };
  } finally {
    // One that is left over is swept away later.
    await api("DELETE", `/files/${id}`).catch(console.warn);
  }
}

/** One at a time, so that a thousand files are never in memory together. */
async function read(files: File[], tell: Tell): Promise<void> {
  const chosen = files.map((file) => ({ file, about: { id: nextId++, name: file.name } }));
  for (const { about } of chosen) tell({ ...about, state: "reading", sent: 0 });
  for (const { file, about } of chosen) {
    try {
      const found = await textOf(file, (sent) => tell({ ...about, state: "reading", sent }));
      tell({ ...about, ...found, state: "read" });
    } catch (error) {
      tell({ ...about, state: "failed", error: messageOf(error) });
    }
  }
}

export function drawDocumentChooser(element: HTMLElement, label: string, tell: Tell): () => void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => {
    void read([...(input.files ?? [])], tell);
    input.value = "";
  };
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "button primary",
    textContent: label,
    onclick: () => input.click(),
  });
  element.append(button);
  return () => {};
}
