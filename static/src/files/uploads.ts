/** Sends a file to the server, which answers once it has read it. */

import { ApiError, goToSignIn } from "../core/api";
import { boot } from "../core/boot";
import { t } from "../core/i18n";
import type { FilePart } from "../core/types";

export interface Uploaded extends FilePart {
  warning?: string | null;
}

// A browser opens six connections to a server, and the page needs some for itself.
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve(), Promise.resolve()];

export function upload(file: File, signal: AbortSignal, onProgress: (share: number) => void) {
  const done = Promise.resolve(lanes.shift()).then(() => post(file, signal, onProgress));
  lanes.push(done.catch(() => {}));
  return done;
}

/** Not `fetch`, which reports no progress. */
function post(file: File, signal: AbortSignal, onProgress: (share: number) => void) {
  signal.throwIfAborted();
  return new Promise<Uploaded>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${boot.base}/api/v1/files?${new URLSearchParams({ name: file.name })}`);
    request.setRequestHeader("X-CSRFToken", boot.csrf_token);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 201) return resolve(response);
      if (status === 401) goToSignIn();
      reject(new ApiError(response?.error?.message ?? withoutWords(status), status));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

/** A proxy in front of the server answers in HTML. */
function withoutWords(status: number): string {
  if (status === 0) return t("The upload was cut off. Check your connection.");
  if (status === 413) return t("The server's proxy does not take a file this large.");
  return t("The server answered with status {status}.", { status });
}
