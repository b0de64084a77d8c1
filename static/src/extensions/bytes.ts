/** A body crosses the port, and the connections API, as base64. */

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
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
