/** Whether a source supports a claim. A model may point at a passage, but only these rules confirm it. */

import { sentencesOf } from "../text/references";

export interface Finding {
  confirmed: boolean;
  /** Cut from the source, never taken from a model. If nothing is confirmed, the closest passage. */
  passage: string | null;
  /** Why it is not confirmed. */
  reason?: string;
}

export interface Check extends Finding {
  claim: string;
  url: string;
}

const set = (words: string) => new Set(words.split(" "));
const FILLERS = set(
  "a an and are as at be been by did do does for from had has have in is it its of on or that the their there this to was were which with",
);
const NEGATIONS = set(
  "not no never none nor neither nobody nothing without cannot hardly false untrue myth deny denies denied fail fails failed nicht kein keine nie pas jamais nunca не 不 没 没有 未 无 非",
);
const SMALL =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const QUANTITIES = set(
  "hundred thousand million billion trillion half twice dozen first second third fourth fifth sixth seventh eighth ninth tenth",
);
const WORD =
  /(?<![\p{L}\p{N}])-\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|[\p{sc=Han}]|[^\P{L}\p{sc=Han}]+(?:'\p{L}+)?|%/gu;
const MOST_PASSAGES = 6;
const LONGEST_PASSAGE = 1500;
const NOTHING = "No supporting passage was found in the source.";

/** Lower case, with plain quotes and dashes, and of the same length. */
const folded = (text: string) =>
  text
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[‐-―−]/g, "-")
    .replace(/\p{Lu}/gu, (letter) => (letter === "İ" ? letter : letter.toLowerCase()));

function stemOf(word: string): string {
  if (/\d/.test(word)) return word.replace(/,(?=\d{3}\b)/g, "").replace(/\.0+$/, "");
  if (SMALL.includes(word)) return `${SMALL.indexOf(word)}`;
  if (TENS.includes(word)) return `${TENS.indexOf(word) * 10 + 20}`;
  if (NEGATIONS.has(word) || word.endsWith("n't")) return "not";
  if (word === "%") return "percent";
  return QUANTITIES.has(word) ? word : word.replace(/(?<=...)('s|ing|ed|es|e|s)$/, "");
}

const wordsOf = (text: string) =>
  (
    folded(text)
      .replace(/\bnot only\b/g, "")
      .match(WORD) ?? []
  )
    .filter((word) => !FILLERS.has(word))
    .map(stemOf);

const isNumber = (word: string) => /\d/.test(word) || QUANTITIES.has(word);

function shareOf(claim: string[], passage: string[]): number {
  const present = new Set(passage);
  return claim.filter((word) => present.has(word)).length / (claim.length || 1);
}

/** Sentences, with their white space made plain. */
const sentencesIn = (source: string) =>
  source
    .split(/\n\s*\n|(?<=[.!?。|])\s*\n/)
    .flatMap((paragraph) => sentencesOf(paragraph.replace(/\s+/g, " ")))
    .map(({ segment }) => segment.trim())
    .filter(Boolean);

function ranked(claim: string, sentences: string[]) {
  const wanted = wordsOf(claim);
  return sentences
    .map((sentence, index) => ({ sentence, index, share: shareOf(wanted, wordsOf(sentence)) }))
    .sort((a, b) => b.share - a.share);
}

/** What a model is shown: a short source whole, and otherwise its likeliest parts. */
export function passagesFor(claim: string, source: string): string {
  if (source.length <= MOST_PASSAGES * LONGEST_PASSAGE) return source;
  const sentences = sentencesIn(source);
  return ranked(claim, sentences)
    .slice(0, MOST_PASSAGES)
    .map(({ index }) => sentences.slice(Math.max(0, index - 1), index + 2).join(" "))
    .map((passage) => passage.slice(0, 2 * LONGEST_PASSAGE))
    .join("\n\n");
}

/** The whole sentences that a quote comes from, so that it cannot leave out a "not". */
function locate(quote: string, sentences: string[]): string[] {
  const wanted = folded(quote.replace(/\s+/g, " ").trim()).replace(/^"|"$/g, "");
  const from = wanted ? folded(sentences.join(" ")).indexOf(wanted) : -1;
  if (from < 0) return [];
  let start = 0;
  return sentences.filter((sentence) => {
    const isTouched = start < from + wanted.length && start + sentence.length > from;
    start += sentence.length + 1;
    return isTouched;
  });
}

/** A number must be there, and beside the same words: "40 metres and 120 steps" is not "120 metres". */
function strayNumber(claim: string[], passage: string[]): string | undefined {
  return claim.find((number, at) => {
    if (!isNumber(number)) return false;
    const sides = [-1, 1].map((side) => {
      const beside = passage.filter(
        (word, index) => isNumber(word) && passage[index + side] === claim[at + side],
      );
      return claim[at + side] && beside.length ? beside.includes(number) : undefined;
    });
    return !passage.includes(number) || sides[1] === false || (sides[0] === false && !sides[1]);
  });
}

function differsInNegation(claim: string[], passage: string[]): boolean {
  const negated = (words: string[]) => words.filter((_, at) => words[at - 1] === "not");
  const count = (words: string[]) => words.filter((word) => word === "not").length;
  const isMoved = (a: string[], b: string[]) =>
    negated(a).some((word) => b.includes(word) && !negated(b).includes(word));
  return count(claim) !== count(passage) || isMoved(claim, passage) || isMoved(passage, claim);
}

function objectionTo(claim: string, sentences: string[]): string | undefined {
  const [wanted, found] = [wordsOf(claim), sentences.flatMap(wordsOf)];
  const topic = wanted.filter((word) => !isNumber(word) && word !== "not");
  if (shareOf(topic, found) < 0.3 || sentences.join().length > LONGEST_PASSAGE) return NOTHING;
  const number = strayNumber(wanted, found);
  if (number) return `The closest passage does not give the number ${number} for this.`;
  if (differsInNegation(wanted, found))
    return "The closest passage and the claim differ in what they deny.";
}

/** `quote` is what a model offered as support, if anything. */
export function weigh(claim: string, source: string, quote: string | null): Finding {
  const sentences = sentencesIn(source);
  const quoted = locate(quote ?? "", sentences);
  const objection = quoted.length ? objectionTo(claim, quoted) : NOTHING;
  if (!objection) return { confirmed: true, passage: quoted.join(" ") };
  if (objection !== NOTHING)
    return { confirmed: false, passage: quoted.join(" "), reason: objection };
  const [best] = ranked(claim, sentences);
  if (!best || best.share < 0.5 || best.sentence.length > LONGEST_PASSAGE)
    return { confirmed: false, passage: null, reason: NOTHING };
  return {
    confirmed: false,
    passage: best.sentence,
    reason: objectionTo(claim, [best.sentence]) ?? NOTHING,
  };
}
