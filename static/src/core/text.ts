const SURROGATE_PAIR = /[\ud800-\udbff][\udc00-\udfff]/g;

/** Length as the server counts it. */
export const codePoints = (text: string) => text.length - (text.match(SURROGATE_PAIR)?.length ?? 0);

export const dropCodePoints = (text: string, count: number) =>
  count === 0 ? text : Array.from(text).slice(count).join("");

// Controls, bidi marks, zero-width and tag characters, variation selectors, and any blank that
// passes for a plain space.
const UNSEEN = /((?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

const REORDERING = /(\p{Bidi_Control})/u;

/** Splits text so that every odd item names a character that a reader could not have seen. */
export const exposeUnseen = (text: string) => expose(text, UNSEEN);

/** The same for only the characters that would scramble what follows them. */
export const exposeReordering = (text: string) => expose(text, REORDERING);

function expose(text: string, character: RegExp): string[] {
  return text.split(character).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return `U+${piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  });
}
