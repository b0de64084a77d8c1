/** The page's one socket, and the bus that it feeds. */

import { signal } from "@preact/signals";
import { api, goToSignIn } from "../core/api";
import { boot } from "../core/boot";
import { Bus } from "./bus";
import { type Line, type Listeners, openStream } from "./stream";

const SIGNED_OUT = 4401;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8000;
const HANDSHAKE_MS = 6000;
// One alone may have met a server that was just starting.
const REFUSALS_BEFORE_STREAM = 2;

export const connection = signal<"connecting" | "open" | "lost">("connecting");

/** WebSockets do not get through, though the server can be reached. */
export const isOverHttp = signal(false);

let line: Line | undefined;
let refusedHandshakes = 0;
let retryMs = FIRST_RETRY_MS;
let retryTimer: ReturnType<typeof setTimeout> | undefined;

export const events = new Bus((event, data) => {
  if (!line || connection.peek() !== "open") return false;
  line.send({ event, data });
  return true;
});

/** Runs on every connection. Whatever was published before it has been missed. */
export function onConnect(catchUp: () => void): void {
  connection.subscribe((state) => {
    if (state === "open") catchUp();
  });
}

/** As `onConnect`, for state that the page arrived with and that only an outage outdates. */
export function onReconnect(catchUp: () => void): () => void {
  let previous = connection.peek();
  return connection.subscribe((state) => {
    if (previous === "lost" && state === "open") catchUp();
    previous = state;
  });
}

function openSocket({ onOpen, onFrame, onClose }: Listeners): Line {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${boot.base}/ws/events`);
  // Some proxies neither pass a handshake on nor refuse it.
  const giveUp = setTimeout(() => socket.close(), HANDSHAKE_MS);
  socket.onopen = () => {
    clearTimeout(giveUp);
    onOpen();
  };
  socket.onmessage = ({ data }) => onFrame(data);
  socket.onclose = ({ code }) => onClose(code);
  return {
    send: (frame) => socket.send(JSON.stringify(frame)),
    close() {
      socket.onclose = null;
      socket.close();
    },
  };
}

export function connect(): void {
  if (line) return;
  clearTimeout(retryTimer);
  const useStream = refusedHandshakes >= REFUSALS_BEFORE_STREAM;
  line = (useStream ? openStream : openSocket)({
    onOpen() {
      retryMs = FIRST_RETRY_MS;
      refusedHandshakes = 0;
      isOverHttp.value = useStream;
      connection.value = "open";
    },
    onFrame(text) {
      const { event, data } = JSON.parse(text);
      events.receive(event, data);
    },
    onClose,
  });
}

function onClose(code?: number): void {
  if (code === SIGNED_OUT) {
    goToSignIn();
    return;
  }
  line = undefined;
  // A refused handshake looks like an outage. REST tells them apart, and leads to sign-in.
  if (connection.value !== "open") {
    api("GET", "/me").then(
      () => refusedHandshakes++,
      () => {
        refusedHandshakes = 0;
      },
    );
  }
  connection.value = "lost";
  // The jitter keeps every tab from returning at once after a restart.
  retryTimer = setTimeout(connect, retryMs * (0.5 + Math.random()));
  retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
}

/** For signing out: the server's closing of the socket would overtake the form's navigation. */
export function disconnect(): void {
  line?.close();
}

addEventListener("online", connect);
addEventListener("focus", connect);
