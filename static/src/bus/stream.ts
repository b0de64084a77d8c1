/** A stand-in for the WebSocket, over plain HTTP: server-sent events down, and a POST for each frame up. */

import { api } from "../core/api";
import { boot } from "../core/boot";

export interface Line {
  send(frame: object): void;
  close(): void;
}

export interface Listeners {
  onOpen(): void;
  onFrame(text: string): void;
  onClose(code?: number): void;
}

export function openStream({ onOpen, onFrame, onClose }: Listeners): Line {
  const source = new EventSource(`${boot.base}/api/v1/stream`);
  let id = "";
  let posted = Promise.resolve();
  let isClosed = false;
  const close = () => {
    isClosed = true;
    source.close();
  };
  const end = (code?: number) => {
    if (isClosed) return;
    close();
    onClose(code);
  };
  source.addEventListener("ready", ({ data }) => {
    id = data;
    onOpen();
  });
  source.addEventListener("close", ({ data }) => end(Number(data)));
  source.onmessage = ({ data }) => onFrame(data);
  source.onerror = () => end();
  // One at a time, to keep their order. A frame that is lost ends the line, as on a socket.
  const send = (frame: object) => {
    posted = posted
      .then(() => (isClosed ? undefined : api("POST", `/stream/${id}`, frame)))
      .catch(() => end());
  };
  return { send, close };
}
