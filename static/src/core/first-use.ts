/** For what is slow to make, such as an `Intl` format, and would otherwise delay the first paint. */
export function onFirstUse<T>(make: () => T): () => T {
  let made: T;
  return () => {
    made ??= make();
    return made;
  };
}
