/** A passage's place in its document, as a citation gives it. */

export interface Place {
  document: string;
  /** In code points, as the sidecar counts. */
  start: number;
  stop: number;
}

/** A model may put several in one pair of brackets. */
export const placesIn = (cited: string): Place[] =>
  [...cited.matchAll(/\b([0-9a-f]{10}):(\d{1,8})[-–](\d{1,8})/g)].map(
    ([, document = "", start, stop]) => ({ document, start: Number(start), stop: Number(stop) }),
  );

export function indexOfCodePoint(text: string, count: number): number {
  let index = 0;
  for (let seen = 0; seen < count && index < text.length; seen++)
    index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  return index;
}
