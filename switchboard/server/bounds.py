"""What daphne would take without limit: bodies, frames, and output that nobody reads."""

import io
import tempfile
from collections.abc import Iterable
from typing import IO, Any

from daphne import http_protocol, ws_protocol
from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from switchboard.core import jsonio, language, uploads
from switchboard.core.errors import TooLarge

MAX_UNSENT_BYTES = 32 << 20
MAX_UNSENT_BYTES_IN_ALL = 128 << 20
MAX_UNHANDLED_FRAMES, MAX_UNHANDLED_BYTES = 10_000, 32 << 20


def unsent_bytes(transport: Any) -> int:
    # Twisted has no public measure of what it holds.
    return int(len(transport.dataBuffer) - transport.offset + transport._tempDataLen)


class BoundedRequest(http_protocol.WebRequest):
    """daphne holds a whole body before the application sees any, so the limit has to be here."""

    _received = 0
    _limit = settings.MAX_BODY_BYTES
    upload: IO[bytes] | None = None

    def gotLength(self, length: int | None) -> None:
        # The request learns its own method and path only once the body has come.
        channel: Any = self.channel
        path = channel._path.partition(b"?")[0]
        if limit := uploads.upload_limit(channel._command.decode("latin-1"), path.decode("latin-1")):
            # Not in /tmp, which is often memory.
            self.content = self.upload = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115
            self._limit = limit
        else:
            super().gotLength(length)
        # Twisted would parse forms on the event loop, for nobody to read.
        self._parsePOSTFormSubmission = False

    def handleContentChunk(self, data: bytes) -> None:
        # The excess is read and dropped. Closing early would keep the client from seeing why.
        self._received += len(data)
        if self._received <= self._limit:
            super().handleContentChunk(data)

    def process(self) -> Any:
        if self._received <= self._limit:
            if self.upload:
                self.content = io.BytesIO()
            return super().process()
        headers = [(name.lower(), values[-1]) for name, values in self.requestHeaders.getAllRawHeaders()]
        with translation.override(language.asked_for(headers)):
            error = TooLarge(_("The request is larger than {limit} MiB.").format(limit=self._limit >> 20))
        self.setResponseCode(error.status)
        self.setHeader(b"content-type", b"application/json")
        self.write(jsonio.dumps({"error": error.body()}).encode())
        return self.finish()

    def handle_exception(self, exception: BaseException) -> None:
        # daphne would try to start a second response, and leave this one hanging.
        if self._response_started and self.transport:
            self.transport.abortConnection()
        else:
            super().handle_exception(exception)


class BoundedSocket(ws_protocol.WebSocketProtocol):
    """daphne takes whatever is sent, so the bus's bounded queue would only drain into Twisted's buffer."""

    _unhandled_bytes = 0

    def serverSend(self, content: Any, binary: bool = False) -> None:
        transport: Any = self.transport
        if unsent_bytes(transport) > MAX_UNSENT_BYTES:
            transport.abortConnection()
        elif self.state not in (self.STATE_CLOSING, self.STATE_CLOSED):
            # autobahn raises on a socket that is closing, before daphne tells the application that it is.
            super().serverSend(content, binary)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        """Nor would it stop reading from a client that sends faster than its frames are handled."""
        waiting = self.application_queue.qsize()
        self._unhandled_bytes = len(payload) + (self._unhandled_bytes if waiting else 0)
        if waiting > MAX_UNHANDLED_FRAMES or self._unhandled_bytes > MAX_UNHANDLED_BYTES:
            transport: Any = self.transport
            transport.abortConnection()
        else:
            super().onMessage(payload, isBinary)


def transport_of(protocol: Any) -> Any:
    """None once the connection has gone."""
    # A request that has ended has no channel.
    holder = getattr(protocol, "channel", None) if isinstance(protocol, BoundedRequest) else protocol
    transport = holder and holder.transport
    return transport if transport and transport.connected else None


def drop_worst_readers(protocols: Iterable[Any]) -> None:
    """Many clients, each within its own limit, must not add up to all the memory there is."""
    transports = {transport for each in protocols if (transport := transport_of(each))}
    total = 0
    for transport in sorted(transports, key=unsent_bytes):
        total += unsent_bytes(transport)
        if total > MAX_UNSENT_BYTES_IN_ALL:
            transport.abortConnection()
