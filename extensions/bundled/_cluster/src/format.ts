export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function size(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${+(bytes / 1024 ** power).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

/** The first few, and how many more there are. */
export function some(items: string[], most = 20, separator = ", "): string {
  const more =
    items.length > most ? [`and ${(items.length - most).toLocaleString("en")} more`] : [];
  return [...items.slice(0, most), ...more].join(separator);
}

export function hasWords(text: string, search = ""): boolean {
  const lower = text.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
