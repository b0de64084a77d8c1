/** Files to and from the user's device. */

export function chooseFiles(onChosen: (files: File[]) => unknown, accept = ""): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    accept,
  });
  input.onchange = () => onChosen([...(input.files ?? [])]);
  input.click();
}

export function download(name: string, bytes: BlobPart): void {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
