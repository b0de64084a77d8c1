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

/** Ten hexadecimal digits. Not `crypto.randomUUID`, which a page served over plain HTTP does not have. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(5)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
