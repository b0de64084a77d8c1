import type { Extension } from "../../core/types";
import type { Data, Embed, Methods, Peer } from "../protocol";

/** The page's line to one extension, wherever it runs. */
export interface Transport {
  send(text: string): void;
  /** The holder that the extension knows by this number. */
  holder(id: number): HTMLElement;
  /** What this kind of line takes from the extension, beside the requests that every kind does. */
  readonly methods: Methods;
  /** The extension has been told to stop, and has a moment to clean up. */
  close(): void;
}

export interface TransportOwner {
  readonly extension: Extension;
  readonly peer: Peer;
  /** The text comes from untrusted code. */
  receive(text: Data): void;
  embed(embed: Embed): HTMLElement;
  fail(reason: string): void;
}

export async function fetchText(url: string): Promise<string> {
  const response = await fetch(url);
  if (!response.ok)
    throw new Error(`${url.split(/[/?]/).at(-2)} could not be fetched (${response.status}).`);
  return response.text();
}

export function assetUrl({ entry_url, id, release }: Extension, path: string): string {
  const segments = `${path}`.replace(/^\.\//, "").split("/");
  if (segments.some((segment) => /^\.{0,2}$/.test(segment)))
    throw new Error(`${path} is not a path in the package.`);
  const folder = `/extensions/${id}/assets/`;
  return `${entry_url.split(folder)[0]}${folder}${segments.map(encodeURIComponent).join("/")}?release=${release}`;
}
