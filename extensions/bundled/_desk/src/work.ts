export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

/** Runs what it is given one at a time, in order. */
export function newQueue() {
  let last: Promise<unknown> = Promise.resolve();
  return <T>(work: () => Promise<T>): Promise<T> => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
