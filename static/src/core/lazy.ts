/** The address of a file that the page loads on demand. */
export const lazyUrl = (name: keyof typeof LAZY_ASSETS) =>
  new URL(LAZY_ASSETS[name], import.meta.url).href;
