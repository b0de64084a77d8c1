import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { api, fetchAll } from "../../core/api";
import { messageOf } from "../../core/errors";

/** What a path of the API gives; `found` is null until it has loaded. The newest request wins. */
export function useLoaded<T>(path: string, fetch = (from: string) => api<T>("GET", from)) {
  const found = useSignal<T | null>(null);
  const error = useSignal<string | null>(null);
  const newest = useRef(Promise.resolve());

  function reload(): Promise<void> {
    const request: Promise<void> = fetch(path).then(
      (value) => settle(value, null),
      (failure) => settle(found.peek(), messageOf(failure)),
    );
    /** An overtaken request waits for the newest, so that its caller sees what is current. */
    async function settle(value: T | null, problem: string | null): Promise<void> {
      if (newest.current !== request) return newest.current;
      found.value = value;
      error.value = problem;
    }
    newest.current = request;
    return request;
  }

  useEffect(() => void reload(), [path]);
  return { found: found.value, error: error.value, reload };
}

export function useList<T>(path: string) {
  const { found, ...rest } = useLoaded<T[]>(path, fetchAll);
  return { items: found, ...rest };
}
