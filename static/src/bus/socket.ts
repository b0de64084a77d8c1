/** The page's one socket, and the bus that it feeds. */

import { signal } from "@preact/signals";
import { api, goToSignIn } from "../core/api";
import { boot } from "../core/boot";
import { Bus } from "./bus";

const SIGNED_OUT = 4401;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8000;

export const connection = signal<"connecting" | "open" | "lost">("connecting");

let socket: WebSocket | undefined;
let retryMs = FIRST_RETRY_MS;
let retryTimer: ReturnType<typeof setTimeout> | undefined;

export const events = new Bus((event, data) => {
  if (socket?.readyState !== WebSocket.OPEN) return false;
  socket.send(JSON.stringify({ event, data }));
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

export function connect(): void {
  if (socket && socket.readyState !== WebSocket.CLOSED) return;
  clearTimeout(retryTimer);
  socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}${boot.base}/ws/events`);
  socket.onopen = () => {
    retryMs = FIRST_RETRY_MS;
    connection.value = "open";
  };
  socket.onmessage = (frame) => {
    const { event, data } = JSON.parse(frame.data);
    events.receive(event, data);
  };
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) return goToSignIn();
    // A refused handshake looks like an outage. REST tells them apart, and leads to sign-in.
    if (connection.value !== "open") api("GET", "/me").catch(() => {});
    connection.value = "lost";
    // The jitter keeps every tab from returning at once after a restart.
    retryTimer = setTimeout(connect, retryMs * (0.5 + Math.random()));
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
  };
}

/** For signing out: the server's closing of the socket would overtake the form's navigation. */
export function disconnect(): void {
  if (!socket) return;
  socket.onclose = null;
  socket.close();
}

addEventListener("online", connect);
addEventListener("focus", connect);
