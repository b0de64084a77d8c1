import { fromBase64, toBase64, type WireRequest, type WireResponse } from "../bytes";
import type { Link } from "./link";

const NO_BODY = [204, 205, 304];

function toWire(path: string, options: Switchboard.RequestOptions = {}): WireRequest {
  const headers = new Headers(options.headers);
  let { body } = options;
  if (body instanceof ArrayBuffer) body = new Uint8Array(body);
  if (body !== undefined && body !== null && !(body instanceof Uint8Array)) {
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    body = new TextEncoder().encode(typeof body === "string" ? body : JSON.stringify(body));
  }
  return {
    method: (options.method ?? "GET").toUpperCase(),
    path,
    headers: Object.fromEntries(headers),
    body_base64: body ? toBase64(body) : null,
  };
}

function fromWire({ status, headers, body_base64 }: WireResponse): Response {
  // A header's value must be Latin-1, and some services send more.
  const sound = Object.entries(headers).filter(([, value]) => !/[^\t -\xff]/.test(value));
  const body = NO_BODY.includes(status) ? null : fromBase64(body_base64);
  return new Response(body, { status, headers: sound });
}

export const apiFetch = (link: Link, path: string, options?: Switchboard.RequestOptions) =>
  link.request("api", toWire(path, options)).then(fromWire);

export const netFetch = (
  link: Link,
  connection: string,
  path: string,
  options?: Switchboard.RequestOptions,
) => link.request("net", connection, toWire(path, options)).then(fromWire);
