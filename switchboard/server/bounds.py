"""What daphne would hold without limit: frames that wait, and output that nobody reads."""

from collections import deque
from typing import Any
from weakref import WeakSet

from daphne import ws_protocol

MAX_UNSENT_BYTES = 32 << 20
MAX_UNHANDLED_FRAMES, MAX_UNHANDLED_BYTES = 10_000, 32 << 20
MAX_HELD_BYTES_IN_ALL = 128 << 20
# Adding up visits every connection, so it is done only after this much traffic, and at each beat.
BYTES_BETWEEN_COUNTS = 16 << 20
PONGS_AHEAD_BYTES = 64 << 10

# Not daphne's own list, which forgets a response as soon as it is written, read or not.
_transports = WeakSet[Any]()
_uncounted = 0


def watch(transport: Any) -> None:
    _transports.add(transport)


def unsent_bytes(transport: Any) -> int:
    # Twisted has no public measure of what it holds.
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)


def drop(transport: Any) -> None:
    """Frees its output now, where Twisted would wait for the garbage collector."""
    transport.abortConnection()
    transport.dataBuffer, transport.offset = b"", 0
    transport._tempDataBuffer, transport._tempDataLen = [], 0


def is_open(transport: Any) -> bool:
    return bool(transport and transport.connected and not transport._aborting)


def note_traffic(size: int) -> None:
    global _uncounted
    _uncounted += size
    if _uncounted > BYTES_BETWEEN_COUNTS:
        drop_the_greediest()


def drop_the_greediest() -> None:
    """Many clients, each within its own limit, must not add up to all the memory there is."""
    global _uncounted
    _uncounted = total = 0
    held = {each: size for each in _transports if is_open(each) and (size := _held_for(each))}
    for transport in sorted(held, key=held.__getitem__):
        # The one that crosses the line stays, so that a reply of any size can be had.
        if total > MAX_HELD_BYTES_IN_ALL:
            drop(transport)
        total += held[transport]


def _held_for(transport: Any) -> int:
    socket = transport.protocol
    return unsent_bytes(transport) + (socket.unhandled_bytes() if isinstance(socket, BoundedSocket) else 0)


class BoundedSocket(ws_protocol.WebSocketProtocol):
    transport: Any

    def __init__(self) -> None:
        super().__init__()
        self._queued_sizes = deque[int]()
        self._queued_bytes = self._partial_bytes = 0

    def unhandled_bytes(self) -> int:
        while self._queued_sizes and len(self._queued_sizes) > self.application_queue.qsize():
            self._queued_bytes -= self._queued_sizes.popleft()
        return self._queued_bytes + self._partial_bytes

    def dataReceived(self, data: bytes) -> None:
        if self.state == self.STATE_CONNECTING and hasattr(self, "handshake_deferred"):
            # A client must wait for the answer. autobahn would keep the data, and shake hands again.
            drop(self.transport)
        else:
            self._partial_bytes += len(data)
            super().dataReceived(data)
            note_traffic(len(data))

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        """daphne would not stop reading from a client that sends faster than its frames are handled."""
        self._partial_bytes = 0
        waiting = self.unhandled_bytes() + len(payload)
        if len(self._queued_sizes) >= MAX_UNHANDLED_FRAMES or waiting > MAX_UNHANDLED_BYTES:
            drop(self.transport)
        elif is_open(self.transport):
            super().onMessage(payload, isBinary)
            self._queued_sizes.append(len(payload))
            self._queued_bytes += len(payload)

    def onPing(self, payload: bytes) -> None:
        # Only the latest ping needs an answer.
        if unsent_bytes(self.transport) < PONGS_AHEAD_BYTES:
            super().onPing(payload)

    def serverSend(self, content: Any, binary: bool = False) -> None:
        """daphne takes whatever is sent, so the bus's bounded queue would only drain into Twisted's."""
        if unsent_bytes(self.transport) > MAX_UNSENT_BYTES:
            drop(self.transport)
        elif is_open(self.transport) and self.state not in (self.STATE_CLOSING, self.STATE_CLOSED):
            # autobahn raises on a socket that is closing, before daphne tells the application that it is.
            super().serverSend(content, binary)
            note_traffic(len(content))

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        # What a dropped client has queued is neither kept nor acted on.
        if self.transport._aborting and self.unhandled_bytes():
            while self._queued_sizes:
                self._queued_sizes.pop()
                self.application_queue.get_nowait()
            self.data, self.frame_data, self.message_data = b"", [], []
        super().onClose(wasClean, code, reason)
