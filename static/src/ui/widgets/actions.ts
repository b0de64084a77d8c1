import { useSignal } from "@preact/signals";
import { messageOf } from "../../core/errors";

/** A request that a person starts. It runs once at a time, and a failure is kept for showing. */
export function useAction(action: (event?: Event) => Promise<unknown>) {
  const busy = useSignal(false);
  const error = useSignal<string | null>(null);
  async function run(event?: Event): Promise<void> {
    event?.preventDefault();
    if (busy.value) return;
    busy.value = true;
    error.value = null;
    try {
      await action(event);
    } catch (failure) {
      error.value = messageOf(failure);
    } finally {
      busy.value = false;
    }
  }
  return { run, busy: busy.value, error: error.value };
}

/** A handler that takes a double click for one. */
export const once =
  (action: () => unknown) =>
  ({ detail: clicks }: MouseEvent) =>
    clicks < 2 && action();

/** Props that tie a text field to a signal. */
export function bind(text: { value: string }) {
  return {
    value: text.value,
    onInput(event: Event) {
      text.value = (event.currentTarget as HTMLInputElement).value;
    },
  };
}
