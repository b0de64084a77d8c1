"""The socket over plain HTTP, for where a proxy blocks WebSockets: events come as SSE, and frames by POST."""

import asyncio
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes

from switchboard.accounts.auth import Caller, authenticate
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import bus, jsonio
from switchboard.core.endpoint import Endpoint
from switchboard.core.errors import NotFound, TooLarge, TooManyAtOnce
from switchboard.core.openapi import schema_entry
from switchboard.sockets.consumer import EventsConsumer, has_room_for
from switchboard.sockets.frames import Frame

# Proxies close a connection that is silent for a minute.
KEEP_ALIVE_SECONDS = 15
RECEIPT_SECONDS = 5


def _topic(caller: Caller, stream_id: object) -> str:
    """Only whoever opened a stream, with the same credentials, can name it."""
    return f"stream.{stream_id}.{caller.token_id or caller.session}"


class EventStream(Endpoint):
    """Plays the part of a WebSocket to the one consumer of events."""

    methods = ("GET",)

    async def handle(self, body: bytes) -> None:
        caller, self._id = await authenticate(self.scope), uuid4()
        if not has_room_for(caller.user_id):
            raise TooManyAtOnce(_("You have too many sockets and event streams open. Close some first."))
        self._frames = asyncio.Queue[dict[str, Any]](64)
        self._frames.put_nowait({"type": "websocket.connect"})
        self._closed = asyncio.get_running_loop().create_future()
        async with bus.Subscription(_topic(caller, self._id)) as posts:
            consumer = asyncio.create_task(EventsConsumer()(self.scope, self._frames.get, self._to_client))
            relay = asyncio.create_task(self._from_client(posts))
            try:
                ends = [consumer, self._closed]
                while not (
                    await asyncio.wait(ends, timeout=KEEP_ALIVE_SECONDS, return_when="FIRST_COMPLETED")
                )[0]:
                    await self.stream(b": here\n\n")
            finally:
                relay.cancel()
                consumer.cancel()
                await asyncio.wait([relay, consumer])

    async def _from_client(self, posts: bus.Subscription) -> None:
        while True:
            post = await posts.receive()
            await self._frames.put({"type": "websocket.receive", "text": post["frame"]})
            await bus.send(post["reply_to"], {"type": "receipt"})

    async def _to_client(self, message: dict[str, Any]) -> None:
        if self._closed.done():
            return
        if message["type"] == "websocket.send":
            await self.stream(f"data: {message['text']}\n\n".encode())
        elif message["type"] == "websocket.accept":
            await self.stream(f"event: ready\ndata: {self._id}\n\n".encode())
        else:
            self._closed.set_result(None)
            await self.stream(f"event: close\ndata: {message.get('code', 1000)}\n\n".encode())

    @classmethod
    def as_schema_entry(cls) -> tuple[str, str, str, Any]:
        description = "The socket's events, as server-sent events. The first, `ready`, has the stream's id."
        responses = {(200, "text/event-stream"): OpenApiTypes.STR}
        return schema_entry("GET", "/api/v1/stream", description=description, responses=responses)


class PostFrame(ApiEndpoint[Frame]):
    """Send what would be one frame on the socket. Any refusal of it comes on the stream."""

    route = "stream/<uuid:id>"
    request_shape = Frame
    responses = {200: OpenApiTypes.OBJECT}

    async def respond(self, caller: Caller, request: Frame) -> jsonio.JsonObject:
        frame = jsonio.dumps({"event": request.event, "data": request.data})
        if len(frame) > settings.MAX_FRAME_BYTES:
            raise TooLarge(
                _("The frame is larger than {limit} MiB.").format(limit=settings.MAX_FRAME_BYTES >> 20)
            )
        async with bus.Subscription() as receipts:
            post = {"type": "frame", "frame": frame, "reply_to": receipts.address}
            await bus.publish(_topic(caller, self.captured["id"]), post)
            try:
                await asyncio.wait_for(receipts.receive(), RECEIPT_SECONDS)
            except TimeoutError:
                raise NotFound("stream") from None
        return {}
