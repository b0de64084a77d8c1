/** Much work, done without crowding the page. */

const LONGEST_TASK_MS = 30;

/** As `Promise.all` over `items`, but four at a time, which is all that the page sends at once. */
export async function mapFew<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const queue = [...items.entries()].reverse();
  const worker = async () => {
    for (let next = queue.pop(); next; next = queue.pop()) results[next[0]] = await work(next[1]);
  };
  await Promise.all([worker(), worker(), worker(), worker()]).finally(() => queue.splice(0));
  return results;
}

/** Lets the page draw and take keys between the items. It stops once `work` returns false. */
export async function forEachGently<T>(items: T[], work: (item: T, index: number) => unknown) {
  let pausedAt = performance.now();
  for (const [index, item] of items.entries()) {
    if (work(item, index) === false) return;
    if (performance.now() - pausedAt < LONGEST_TASK_MS) continue;
    await new Promise((go) => {
      // Unlike a timer, this is not slowed in a background tab.
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = go;
      port2.postMessage(null);
    });
    pausedAt = performance.now();
  }
}
