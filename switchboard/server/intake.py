"""Requests that are still arriving. daphne would take any number, of any size, from anyone, for ever."""

import io
import tempfile
from collections import Counter, OrderedDict
from contextlib import suppress
from typing import IO, Any
from uuid import UUID

from daphne import http_protocol
from django.conf import settings
from django.utils.translation import gettext as _
from twisted.web import http

from extensions.runtimes.sidecar import tokens
from switchboard.accounts.auth import authenticate, authenticate_for_mcp, bearer_in
from switchboard.core import jsonio, uploads
from switchboard.core.background import spawn
from switchboard.core.errors import SwitchboardError, TooLarge, TooManyAtOnce
from switchboard.server import bounds

# Past this, no more of a body is read until its sender is known.
MAX_ANONYMOUS_BODY_BYTES = 64 << 10
MAX_ANONYMOUS_BYTES_IN_ALL = 128 << 20
# What an open connection counts for, before it has sent anything.
CONNECTION_BYTES = 16 << 10
# One user's requests that are under way. Uploads stay on the disk, and other bodies end up in memory.
MAX_USERS_BODY_BYTES, MAX_USERS_UPLOAD_BYTES = 256 << 20, 1 << 30
IN_MEMORY_BYTES = 256 << 10


class Lobby:
    """Connections that have yet to finish a request or show credentials. The oldest makes room."""

    def __init__(self) -> None:
        self._sizes = OrderedDict[Any, int]()
        self._total = 0

    def __contains__(self, channel: object) -> bool:
        return channel in self._sizes

    def add(self, channel: object, size: int) -> None:
        self._sizes[channel] = self._sizes.get(channel, 0) + size
        self._total += size
        while self._total > MAX_ANONYMOUS_BYTES_IN_ALL:
            self.remove(oldest := next(iter(self._sizes)))
            bounds.drop(oldest.transport)

    def remove(self, channel: object) -> None:
        self._total -= self._sizes.pop(channel, 0)


_lobby = Lobby()
# By user, and by whether they are uploads.
_bytes_under_way = Counter[tuple[UUID, bool]]()


class BoundedChannel(http.HTTPChannel):
    """One HTTP connection."""

    maxHeaders = 100
    _is_idle = True

    def connectionMade(self) -> None:
        self.timeOut = settings.REQUEST_TIMEOUT  # type: ignore[assignment]
        super().connectionMade()
        bounds.watch(self.transport)
        _lobby.add(self, CONNECTION_BYTES)

    def resetTimeout(self) -> None:
        """Twisted starts the clock again at each byte, so a trickle would keep anyone's connection open."""
        is_users_body = self.requests and self.requests[-1].is_charged
        if self._is_idle or is_users_body:
            self._is_idle = False
            super().resetTimeout()

    def dataReceived(self, data: bytes) -> None:
        super().dataReceived(data)
        if self in _lobby and not (self.requests and self.requests[-1].is_refused):
            _lobby.add(self, len(data))

    def allContentReceived(self) -> None:
        _lobby.remove(self)
        super().allContentReceived()

    def requestDone(self, request: http.Request) -> None:
        self._is_idle = True
        _lobby.add(self, CONNECTION_BYTES)
        super().requestDone(request)

    def connectionLost(self, reason: Any = None) -> None:
        _lobby.remove(self)
        super().connectionLost(reason)


class BoundedRequest(http_protocol.WebRequest):
    """daphne holds a whole body before the application sees any, so the limits have to be here."""

    channel: Any
    upload: IO[bytes] | None = None
    is_refused = _is_whole = _is_vetted = False
    _received = _charged = 0
    _limit = settings.MAX_BODY_BYTES
    _account: tuple[UUID, bool] | None = None

    @property
    def is_charged(self) -> bool:
        return self._account is not None

    @property
    def is_event_stream(self) -> bool:
        return self.responseHeaders.getRawHeaders(b"content-type", [b""])[0].startswith(b"text/event-stream")

    def gotLength(self, length: int | None) -> None:
        # The request learns its own method and path only once the body has come.
        path = self.channel._path.partition(b"?")[0]
        self._length = length or 0
        # Not in /tmp, which is often memory.
        if limit := uploads.upload_limit(self.channel._command.decode("latin-1"), path.decode("latin-1")):
            self.content = self.upload = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115
            self._limit = limit
        elif length is None or length > IN_MEMORY_BYTES:
            self.content = tempfile.TemporaryFile(dir=settings.DATA_DIR)  # noqa: SIM115
        else:
            self.content = io.BytesIO()
        # Twisted would parse forms on the event loop, for nobody to read.
        self._parsePOSTFormSubmission = False
        self._check_size()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._check_size()
        if self.is_refused:
            return
        super().handleContentChunk(data)
        if self._received > MAX_ANONYMOUS_BODY_BYTES and not self._is_vetted:
            self._is_vetted = True
            self.channel.transport.pauseProducing()
            spawn(self._vet(self.channel.transport))

    async def _vet(self, transport: Any) -> None:
        try:
            user_id = await _sender(self.requestHeaders)
            if self._is_arriving():
                _lobby.remove(self.channel)
                self._account = (user_id, self.upload is not None)
                self._check_size()
        except SwitchboardError as error:
            if self._is_arriving():
                self._refuse(error)
        transport.resumeProducing()

    def _is_arriving(self) -> bool:
        return not (self._is_whole or self.is_refused or self._disconnected)

    def _check_size(self) -> None:
        if self.is_refused:
            return
        size = max(self._length, self._received)
        if size > self._limit:
            self._refuse(
                TooLarge(_("The request is larger than %(size)d MiB.") % {"size": self._limit >> 20})
            )
        elif self._account:
            _bytes_under_way[self._account] += size - self._charged
            is_growing, self._charged = size > self._charged, size
            allowed = MAX_USERS_UPLOAD_BYTES if self.upload else MAX_USERS_BODY_BYTES
            if is_growing and _bytes_under_way[self._account] > allowed:
                message = _("You have more than %(size)d MiB of requests under way. Let some finish first.")
                self._refuse(TooManyAtOnce(message % {"size": allowed >> 20}))

    def _refuse(self, error: SwitchboardError) -> None:
        """At once. The rest is read and dropped, since many clients look for no answer until it is sent."""
        self.is_refused, self.channel.persistent = True, False
        self._release()
        if self.content:
            self.content.close()
        self.content, self.upload = io.BytesIO(), None
        self.method, self.clientproto = self.channel._command, self.channel._version
        self.requestHeaders.removeHeader(b"expect")
        body = jsonio.dumps({"error": error.body()}).encode()
        self.setResponseCode(error.status)
        self.setHeader(b"content-type", b"application/json")
        self.setHeader(b"content-length", b"%d" % len(body))
        self.setHeader(b"connection", b"close")
        self.write(body)

    def _release(self) -> None:
        if account := self._account:
            self._account = None
            _bytes_under_way[account] -= self._charged
            if not _bytes_under_way[account]:
                del _bytes_under_way[account]

    def process(self) -> Any:
        self._is_whole = True
        if self.is_refused:
            return self.finish()
        if self.upload:
            self.content = io.BytesIO()
        return super().process()

    def finish(self) -> None:
        self._release()
        super().finish()

    def connectionLost(self, reason: Any) -> None:
        self._release()
        super().connectionLost(reason)


async def _sender(request_headers: Any) -> UUID:
    """By any credentials that some route takes. The route decides later whether they are enough."""
    headers = {name.lower(): values[-1] for name, values in request_headers.getAllRawHeaders()}
    if key := headers.get(b"x-api-key"):
        headers.setdefault(b"authorization", b"Bearer " + key)
    scope = {"type": "http", "method": "GET", "path": "/", "headers": list(headers.items())}
    secret = bearer_in(headers.get(b"authorization", b"").decode("latin-1"))
    if secret and secret.startswith(tokens.PREFIX):
        return tokens.read(secret).user_id
    with suppress(SwitchboardError):
        return (await authenticate_for_mcp(scope)).user_id
    return (await authenticate(scope)).user_id
