import { LONGEST_MESSAGE } from "../protocol";

// A message costs one unit, and the longest one costs 200 more.
const BURST_UNITS = 2000;
const UNITS_PER_SECOND = 500;
const CHARACTERS_PER_UNIT = LONGEST_MESSAGE / 200;

/** How much an extension may say before it counts as flooding the page. */
export class Allowance {
  #units = BURST_UNITS;
  #refilledAt = performance.now();

  spend(characters: number): void {
    const now = performance.now();
    const earned = ((now - this.#refilledAt) / 1000) * UNITS_PER_SECOND;
    this.#units =
      Math.min(BURST_UNITS, this.#units + earned) - 1 - characters / CHARACTERS_PER_UNIT;
    this.#refilledAt = now;
    if (this.#units < 0) throw new Error("It sent too many messages.");
  }
}

const BURST_MS = 3000;
// One slow moment may be the machine's doing.
const LONGEST_CHARGE_MS = 1000;

/** A few short messages can also keep the page busy. An extension may use half of its time. */
export class PageTime {
  #left = BURST_MS;
  #idleSince = performance.now();

  spendOn(work: () => void): void {
    const start = performance.now();
    work();
    const end = performance.now();
    const earned = start - this.#idleSince;
    this.#left = Math.min(BURST_MS, this.#left + earned) - Math.min(LONGEST_CHARGE_MS, end - start);
    this.#idleSince = end;
    if (this.#left < 0) throw new Error("It kept the page too busy.");
  }
}
