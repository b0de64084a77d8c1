import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { fetchAll } from "../../core/api";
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

/** A list from the API; `items` is null until it has loaded. */
export function useList<T>(path: string) {
  const items = useSignal<T[] | null>(null);
  const { run, error } = useAction(async () => {
    items.value = await fetchAll<T>(path);
  });
  useEffect(() => void run(), [path]);
  return { items: items.value, error, reload: () => run() };
}

/** Props that tie a text field to a signal. */
export function bind(text: { value: string }) {
  return {
    value: text.value,
    onInput(event: Event) {
      text.value = (event.currentTarget as HTMLInputElement).value;
    },
  };
}
