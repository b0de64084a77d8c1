import { boot } from "./boot";
import { t } from "./i18n";
import type { Page } from "./types";

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const isMissing = (error: unknown) => error instanceof ApiError && error.status === 404;

export function goToSignIn(): void {
  const next = encodeURIComponent(location.pathname + location.search);
  location.assign(`${boot.base}/login?next=${next}`);
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export async function api<T = void>(method: Method, path: string, body?: object): Promise<T> {
  const response = await request(method, path, body);
  return response.status === 204 ? (undefined as T) : response.json();
}

/** The data of each server-sent event that a POST is answered with. */
export async function* eventsFrom<T>(
  path: string,
  body: object,
  signal: AbortSignal,
): AsyncGenerator<T> {
  const response = await request("POST", path, body, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const events = (held + read.value).split("\n\n");
    held = events.pop() ?? "";
    for (const event of events) {
      const data = JSON.parse(event.slice(event.indexOf("{")));
      if (event.startsWith("event: error")) throw new ApiError(data.message, response.status);
      yield data;
    }
  }
}

async function request(
  method: Method,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Response> {
  const isRaw = body instanceof FormData || body instanceof Blob;
  const response = await fetch(`${boot.base}/api/v1${path}`, {
    method,
    headers: {
      "X-CSRFToken": boot.csrf_token,
      ...(isRaw ? {} : { "Content-Type": "application/json" }),
    },
    body: isRaw ? body : body && JSON.stringify(body),
    cache: "no-store",
    signal,
  }).catch(() => {
    throw new ApiError(t("The server could not be reached."), 0);
  });
  if (response.ok) return response;
  if (response.status === 401) goToSignIn();
  // A proxy in front of the server answers in HTML.
  const refusal = await response.json().catch(() => null);
  const message =
    refusal?.error?.message ??
    t("The server answered with status {status}.", { status: response.status });
  throw new ApiError(message, response.status);
}

export function fetchPage<T>(path: string, limit: number, cursor?: string | null) {
  const query = new URLSearchParams({ limit: String(limit), ...(cursor ? { cursor } : {}) });
  return api<Page<T>>("GET", `${path}${path.includes("?") ? "&" : "?"}${query}`);
}

export async function fetchAll<T>(path: string): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<T> = await fetchPage<T>(path, 500, cursor);
    all.push(...page.results);
    cursor = page.next_cursor;
  } while (cursor);
  return all;
}
