import { api } from "../../core/api";
import { boot } from "../../core/boot";
import { fromBase64, toBase64, type WireRequest, type WireResponse } from "../bytes";
import type { ExtensionHost } from "./host";
import { assetUrl, fetchText } from "./transport";

const PASSED_HEADERS = ["accept", "content-type"];

/** The mark makes the server refuse whatever the manifest does not declare. */
async function callServer(
  id: string,
  { method, path, headers, body_base64 }: WireRequest,
): Promise<WireResponse> {
  const url = new URL(path, "https://server.invalid");
  if (url.origin !== "https://server.invalid")
    throw new Error("ctx.api takes a path on this server.");
  const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.includes(name));
  const response = await fetch(location.origin + boot.base + url.pathname + url.search, {
    method,
    headers: [...passed, ["X-CSRFToken", boot.csrf_token], ["X-Switchboard-Extension", id]],
    body: body_base64 && fromBase64(body_base64),
    // A cached reply would go around the server's check.
    cache: "no-store",
    redirect: "error",
  });
  if (response.status === 403) throw new Error((await response.json()).error.message);
  const body = toBase64(new Uint8Array(await response.arrayBuffer()));
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body_base64: body,
  };
}

export function httpRequests(host: ExtensionHost) {
  const { id } = host.extension;
  return {
    api: (request: WireRequest) => callServer(id, request),
    net: (connection: string, request: WireRequest) =>
      api<WireResponse>("POST", `/extensions/${id}/connections/${connection}`, request),
    asset: (path: string) => fetchText(assetUrl(host.extension, path)),
  };
}
