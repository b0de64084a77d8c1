"""HTTP for requests that stay open. A Django view would hold a thread until its stream ended."""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any

from channels.consumer import AsyncConsumer
from django.utils.translation import gettext as _

from switchboard.core import jsonio
from switchboard.core.errors import MethodNotAllowed, SwitchboardError

logger = logging.getLogger(__name__)

COMMON_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
# The second header stops nginx from holding the stream back.
STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


class Consumer(AsyncConsumer):
    """A Channels consumer that runs its own loop. Channels' would visit a thread for every message."""

    scope: Any
    base_send: Any

    @classmethod
    def as_asgi(cls, **options: Any) -> Any:
        """Typed loosely, because Channels routes with Django's `path`, which is typed for views."""
        return super().as_asgi(**options)


class Endpoint(Consumer):
    """Implement `handle`: return a JSON value, or call `stream`. It is cancelled if the client leaves."""

    methods: tuple[str, ...] = ("POST",)
    is_streaming = False

    async def handle(self, body: bytes) -> Any:
        raise NotImplementedError

    def error_body(self, error: SwitchboardError) -> jsonio.JsonObject:
        return {"error": error.body()}

    def error_frame(self, error: SwitchboardError) -> bytes:
        """How a stream that has begun reports a failure."""
        return f"event: error\ndata: {jsonio.dumps(error.body())}\n\n".encode()

    def error_headers(self, error: SwitchboardError) -> list[tuple[bytes, bytes]]:
        return [(name.encode(), value.encode()) for name, value in error.http_headers().items()]

    async def stream(self, frames: bytes) -> None:
        """Send server-sent events. The first call fixes the status at 200."""
        if not self.is_streaming:
            self.is_streaming = True
            await self._start(200, STREAM_HEADERS)
        await self.base_send({"type": "http.response.body", "body": frames, "more_body": True})

    async def send_json_in_pieces(self, pieces: Iterable[bytes]) -> None:
        """For a large reply, which is then never in memory whole."""
        self.is_streaming = True
        await self._start(200, [(b"content-type", b"application/json")])
        for piece in pieces:
            await self.base_send({"type": "http.response.body", "body": piece, "more_body": True})

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scope, self.base_send = scope, send
        chunks = []
        while (message := await receive())["type"] == "http.request":
            chunks.append(message.get("body", b""))
            if not message.get("more_body"):
                responding = asyncio.create_task(self._respond(b"".join(chunks)))
                chunks.clear()
                break
        else:
            return
        client_left = asyncio.ensure_future(receive())
        client_left.add_done_callback(lambda _: responding.cancel())
        try:
            await asyncio.wait([responding])
        finally:
            client_left.cancel()

    async def _respond(self, body: bytes) -> None:
        try:
            if self.scope["method"] not in self.methods:
                raise MethodNotAllowed(_("Use {methods} here.").format(methods=_(" or ").join(self.methods)))
            result = await self.handle(body)
        except SwitchboardError as error:
            await self._fail(error)
        except Exception:
            logger.exception("%s failed", self.scope["path"])
            await self._fail(SwitchboardError())
        else:
            await (self._end(b"") if self.is_streaming else self._send_json(200, result, []))

    async def _fail(self, error: SwitchboardError) -> None:
        if self.is_streaming:
            await self._end(self.error_frame(error))
        else:
            await self._send_json(error.status, self.error_body(error), self.error_headers(error))

    async def _send_json(self, status: int, value: Any, headers: list[tuple[bytes, bytes]]) -> None:
        body = jsonio.dumps(value).encode()
        length = (b"content-length", b"%d" % len(body))
        await self._start(status, [(b"content-type", b"application/json"), length, *headers])
        await self._end(body)

    async def _start(self, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        await self.base_send(
            {"type": "http.response.start", "status": status, "headers": headers + COMMON_HEADERS}
        )

    async def _end(self, body: bytes) -> None:
        await self.base_send({"type": "http.response.body", "body": body})


class Refusal(Endpoint):
    """Answers any request with one error."""

    def __init__(self, error: SwitchboardError) -> None:
        self._error = error

    async def _respond(self, body: bytes) -> None:
        await self._fail(self._error)
