"""Runs daphne on uvloop, with the beat beside it."""

import asyncio
import gc
import io
import tempfile
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any

import uvloop

# daphne makes its event loop as it is imported.
asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())

from daphne import http_protocol, server, ws_protocol  # noqa: E402
from daphne.endpoints import build_endpoint_description_strings  # noqa: E402
from django.conf import settings  # noqa: E402
from django.core.management import CommandError  # noqa: E402
from django.db import connections, transaction  # noqa: E402
from django.utils import timezone  # noqa: E402
from twisted.internet import defer  # noqa: E402
from twisted.python.failure import Failure  # noqa: E402

from chat import temporary, trash  # noqa: E402
from chat.files import sweeping  # noqa: E402
from chat.importers import supervisor as imports  # noqa: E402
from chat.providers import accounts, catalog, keys  # noqa: E402
from chat.search import indexer  # noqa: E402
from chat.turn import answers, live  # noqa: E402
from chat.usage import meter  # noqa: E402
from extensions.runtimes import base as runtimes  # noqa: E402
from extensions.runtimes.sidecar import home  # noqa: E402
from switchboard.asgi import application  # noqa: E402
from switchboard.core import config, datadir, jsonio, uploads  # noqa: E402
from switchboard.core.background import Duty, keep_beating, spawn  # noqa: E402
from switchboard.core.errors import TooLarge  # noqa: E402
from tools import offers  # noqa: E402

BACKLOG = 2048
SHUTDOWN_SECONDS = 5
MAX_UNSENT_BYTES = 32 << 20
# A piece of a response that is this large is part of a download, and waits for its reader.
DOWNLOAD_PIECE_BYTES = 64 << 10
DOWNLOAD_AHEAD_BYTES = 4 << 20


def _unsent_bytes(transport: Any) -> int:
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
        error = TooLarge(f"The request is larger than {self._limit >> 20} MiB.")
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

    def serverSend(self, content: Any, binary: bool = False) -> None:
        transport: Any = self.transport
        if _unsent_bytes(transport) > MAX_UNSENT_BYTES:
            transport.abortConnection()
        elif self.state not in (self.STATE_CLOSING, self.STATE_CLOSED):
            # autobahn raises on a socket that is closing, before daphne tells the application that it is.
            super().serverSend(content, binary)


class Server(server.Server):
    def __init__(
        self, host: str, port: int, duties: Sequence[Duty], on_listening: Callable[[int], None]
    ) -> None:
        (endpoint,) = build_endpoint_description_strings(host=host, port=port)
        super().__init__(
            application,
            endpoints=[f"{endpoint}:backlog={BACKLOG}"],
            ready_callable=self._on_ready,
            request_buffer_size=1 << 20,
            websocket_max_message_size=settings.MAX_FRAME_BYTES,
            websocket_max_frame_size=settings.MAX_FRAME_BYTES,
        )
        self._duties = duties
        self._on_listening = on_listening
        self._listen_failure = ""

    def run(self) -> None:
        # daphne has no setting for its request class.
        http_protocol.WebRequest = BoundedRequest  # type: ignore[misc]
        super().run()
        if self._listen_failure:
            raise CommandError(f"{self._listen_failure} Choose another address with --host or --port.")

    def create_application(self, protocol: Any, scope: Any) -> Any:
        if isinstance(protocol, BoundedRequest) and protocol.upload:
            scope[uploads.SCOPE_KEY], protocol.upload = protocol.upload, None
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Any) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body") and len(message.get("body", b"")) >= DOWNLOAD_PIECE_BYTES:
            while protocol.channel and _unsent_bytes(protocol.channel.transport) > DOWNLOAD_AHEAD_BYTES:  # noqa: ASYNC110
                await asyncio.sleep(0.01)

    def listen_error(self, failure: Failure) -> None:
        self._listen_failure = failure.getErrorMessage()
        self.stop()

    def kill_all_applications(self) -> defer.Deferred[Any]:
        """Save the running answers while their sockets can still be told."""
        saved = defer.Deferred.fromFuture(spawn(_wind_down()))
        return saved.addCallback(lambda _: self._cancel_applications())

    def _cancel_applications(self) -> defer.Deferred[Any]:
        # Not daphne's own method, which fails on a connection that has no request yet.
        running = [
            each["application_instance"]
            for each in self.connections.values()
            if "application_instance" in each
        ]
        for instance in running:
            instance.cancel()
        return defer.Deferred.fromFuture(asyncio.gather(*running, return_exceptions=True))

    def _on_ready(self) -> None:
        # Close with a code that says why, where the default is to drop the connection.
        self.ws_factory.setProtocolOptions(failByDrop=False, allowNullOrigin=True)
        self.ws_factory.protocol = BoundedSocket
        if not settings.REDIS_URL:
            if not datadir.claim(settings.DATA_DIR / "serve.lock"):
                raise CommandError(
                    f"Switchboard is already running on the data in {settings.DATA_DIR}. "
                    "Stop it, choose another SWITCHBOARD_DATA_DIR, or give both a REDIS_URL."
                )
            _clear_up_after_last_process()
        home.listening_at(*self.listening_addresses[0])
        self._on_listening(self.listening_addresses[0][1])
        connections.close_all()
        # What is loaded by now stays for good, and collections that scan it would stall every stream.
        gc.freeze()
        asyncio.get_event_loop().call_soon(_start_duties, self._duties)


@transaction.atomic
def _clear_up_after_last_process() -> None:
    """Without Redis there is only one process, so no lease or offer needs to be waited out."""
    answers.interrupt_lapsed(timezone.now() + answers.LEASE)
    offers.withdraw_all()


async def _wind_down() -> None:
    await live.interrupt_all(SHUTDOWN_SECONDS)
    await runtimes.stop()


def _start_duties(others: Sequence[Duty]) -> None:
    spawn(
        keep_beating(
            live.beat,
            temporary.beat,
            trash.beat,
            sweeping.beat,
            imports.beat,
            config.beat,
            keys.beat,
            accounts.beat,
            meter.beat,
            offers.beat,
            runtimes.beat,
            *others,
        )
    )
    spawn(live.listen_for_stops())
    spawn(indexer.keep_indexing())
    threading.Thread(target=catalog.warm_up, name="warm-up", daemon=True).start()
