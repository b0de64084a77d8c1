// Over HTTP/1.1 a browser opens six connections to a server, and the page needs some for itself.
const MOST_AT_ONCE = 4;
const MOST_WAITING = 500;

/** One extension's requests to the server, of which only a few go at a time. */
export class Line {
  #running = 0;
  #waiting: (() => void)[] = [];

  async join<T>(request: () => T): Promise<Awaited<T>> {
    if (this.#waiting.length >= MOST_WAITING)
      throw new Error(`${MOST_WAITING} of its requests are waiting already.`);
    if (this.#running < MOST_AT_ONCE) this.#running++;
    else await new Promise<void>((go) => this.#waiting.push(go));
    try {
      return await request();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  /** Those that wait are never made. */
  close(): void {
    this.#waiting = [];
  }
}
