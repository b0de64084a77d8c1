"""One serving process, from its first connection to its last."""

import asyncio
import gc
import os
import signal
import socket
import time
from collections.abc import Callable, Sequence
from typing import Any

from daphne import http_protocol, server
from django.conf import settings
from django.db import connections
from twisted.internet import defer

from chat.turn import live
from extensions.runtimes.sidecar import home
from switchboard import interpreter
from switchboard.asgi import application
from switchboard.core import bus, lifetime, outbound, uploads
from switchboard.core.background import Duty, log_if_unexpected, spawn
from switchboard.server import bounds, duties, intake
from switchboard.sockets import consumer

DOWNLOAD_AHEAD_BYTES = 1 << 20
CHECKS_AT_ONCE = 25


class Server(server.Server):
    def __init__(
        self,
        listener: socket.socket,
        others: Sequence[Duty],
        on_ready: Callable[[], None],
        *,
        supervisor: int | None,
    ) -> None:
        super().__init__(
            application,
            # For this process's own sidecars, which must still reach it while it stops.
            endpoints=["tcp:port=0:interface=127.0.0.1"],
            ready_callable=self._on_ready,
            request_buffer_size=1 << 20,
            websocket_max_message_size=settings.MAX_FRAME_BYTES,
            websocket_max_frame_size=settings.MAX_FRAME_BYTES,
        )
        self._listener, self._other_duties, self._announce = listener, others, on_ready
        self._supervisor = supervisor

    def run(self) -> None:
        # daphne has no setting for its request class.
        http_protocol.WebRequest = intake.BoundedRequest  # type: ignore[misc]
        interpreter.prepare_to_serve()
        super().run()

    def create_application(self, protocol: Any, scope: Any) -> Any:
        if isinstance(protocol, intake.BoundedRequest) and protocol.upload:
            scope[uploads.SCOPE_KEY], protocol.upload = protocol.upload, None
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: Any) -> None:
        await super().handle_reply(protocol, message)
        bounds.note_traffic(len(message.get("body", b"")))
        if not (message.get("more_body") and bounds.is_open(transport := protocol.transport)):
            return
        if not protocol.is_event_stream:
            # A download waits for its reader. Events cannot, since they would only pile up on the bus.
            while bounds.is_open(transport) and bounds.unsent_bytes(transport) > DOWNLOAD_AHEAD_BYTES:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        elif bounds.unsent_bytes(transport) > bounds.MAX_UNSENT_BYTES:
            bounds.drop(transport)

    def timeout_checker(self) -> None:
        spawn(self._keep_checking_timeouts())

    async def _keep_checking_timeouts(self) -> None:
        """daphne would ping thousands of sockets in one go, while every stream waited."""
        while True:
            for count, protocol in enumerate(list(self.connections), 1):
                if protocol in self.connections:
                    protocol.check_timeouts()
                if count % CHECKS_AT_ONCE == 0:
                    await asyncio.sleep(0.01)
            await asyncio.sleep(2)

    def kill_all_applications(self) -> defer.Deferred[Any]:
        """Save the running answers while their sockets can still be told."""
        lifetime.begin_stopping()
        saved = defer.Deferred.fromFuture(spawn(duties.wind_down()))
        saved.addCallback(lambda _: self._cancel_applications())
        # Left open, aiohttp would log a traceback as the process exits.
        return saved.addCallback(lambda _: defer.Deferred.fromFuture(spawn(outbound.client.close())))

    def _cancel_applications(self) -> defer.Deferred[Any]:
        # Not daphne's own method, which fails on a connection that has no request yet.
        running = list(self._running().values())
        for instance in running:
            instance.cancel()
        return defer.Deferred.fromFuture(asyncio.gather(*running, return_exceptions=True))

    def _running(self) -> dict[Any, asyncio.Future[None]]:
        instances = {
            protocol: each.get("application_instance") for protocol, each in self.connections.items()
        }
        return {protocol: each for protocol, each in instances.items() if each and not each.done()}

    def _on_ready(self) -> None:
        # Close with a code that says why, where the default is to drop the connection.
        self.ws_factory.setProtocolOptions(failByDrop=False, allowNullOrigin=True)
        self.ws_factory.protocol = bounds.BoundedSocket
        self.http_factory.protocol = intake.BoundedChannel  # type: ignore[assignment]
        if not settings.REDIS_URL:
            duties.clear_up_after_last_process()
        home.listening_at(*self._listener.getsockname()[:2], own_port=self.listening_addresses[0][1])
        connections.close_all()
        # What is loaded by now stays for good, and collections that scan it would stall every stream.
        gc.freeze()
        asyncio.get_event_loop().call_soon(spawn, self._open())

    async def _open(self) -> None:
        asyncio.get_running_loop().set_exception_handler(log_if_unexpected)
        await bus.connect()
        duties.start([self._beat, *self._other_duties])
        reactor: Any = server.reactor  # type: ignore[attr-defined]
        with self._listener as listener:
            listener.setblocking(False)
            self._port = reactor.adoptStreamPort(listener.fileno(), listener.family, self.http_factory)
        # In place of Twisted's own handler. Ctrl-C keeps that, and does not wait.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._stop_gently)
        self._announce()

    async def _beat(self) -> None:
        bounds.drop_the_greediest()
        if self._supervisor not in (None, os.getppid()):
            self._stop_gently()

    def _stop_gently(self) -> None:
        if not lifetime.is_stopping():
            lifetime.begin_stopping()
            self._port.stopListening()
            spawn(self._finish())

    async def _finish(self) -> None:
        deadline = time.monotonic() + settings.STOP_SECONDS
        while time.monotonic() < deadline:
            # A user whose turn still runs here keeps their tabs, which may have tools to run for it.
            await consumer.send_away(except_users=live.users())
            if not live.users() and not any(
                getattr(each, "method", b"") == b"POST" for each in self._running()
            ):
                break
            await asyncio.sleep(0.1)
        self.stop()
