import { sha1 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";

export type Bytes = Uint8Array<ArrayBuffer>;

export const utf8 = (text: string) => new TextEncoder().encode(text);

// Not `crypto.subtle`, which a page served over plain HTTP does not have.
export const hashOf = (text: string) => bytesToHex(sha1(utf8(text)));

/** The name that git gives these contents. */
export const blobSha = (bytes: Bytes) =>
  bytesToHex(
    sha1
      .create()
      .update(utf8(`blob ${bytes.length}\0`))
      .update(bytes)
      .digest(),
  );

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

export function fromBase64(text: string): Bytes {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** A file's text without its byte order mark, and with LF where every line ends in CRLF. */
export interface Text {
  text: string;
  hasBom: boolean;
  isCrlf: boolean;
}

const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Null for whatever is not UTF-8 text, since that could not be written back as it was. */
export function readText(bytes: Bytes): Text | null {
  if (bytes.subarray(0, 8000).includes(0)) return null;
  let raw: string;
  try {
    raw = strict.decode(bytes);
  } catch {
    return null;
  }
  const hasBom = raw.startsWith("\ufeff");
  const isCrlf = raw.includes("\r\n") && !/(?<!\r)\n/.test(raw);
  const text = hasBom ? raw.slice(1) : raw;
  return { text: isCrlf ? text.replaceAll("\r\n", "\n") : text, hasBom, isCrlf };
}

export function writeText(text: string, like: Text | null): Bytes {
  return utf8(
    (like?.hasBom ? "\ufeff" : "") + (like?.isCrlf ? text.replaceAll("\n", "\r\n") : text),
  );
}
