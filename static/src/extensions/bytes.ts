/** A body crosses the port, and the connections API, as base64. */

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  // In pieces, since a call takes only so many arguments.
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

export interface WireRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body_base64: string | null;
}

export interface WireResponse {
  status: number;
  headers: Record<string, string>;
  body_base64: string;
}
