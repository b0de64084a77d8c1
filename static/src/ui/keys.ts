/** Safari ends a composition before the key that ended it arrives, and marks that key with 229. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;
