"""The bus, as a sidecar's token reaches it: a socket, and a POST for one that only publishes."""

import asyncio
import logging
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from chat.turn import actions
from chat.turn.origin import Origin
from extensions.errors import MissingPermission
from extensions.events import check_publishable
from extensions.permissions import allows_event
from extensions.runtimes.sidecar import results, tokens
from switchboard.accounts import limits
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import bus, jsonio, routes
from switchboard.core.endpoint import Consumer
from switchboard.core.errors import Forbidden, NotAuthenticated, SwitchboardError
from switchboard.core.jsonio import JsonObject
from switchboard.core.shapes import validated
from switchboard.sockets.frames import SIGNED_OUT, Frame, SendFrame

logger = logging.getLogger(__name__)

# The key under which the gate leaves a token in the scope.
TOKEN = "sidecar_token"
# The server's other events are about tabs, or about other extensions.
HEARD = ("chat.*", "user.presence")


async def publish(token: tokens.Token, frame: Frame, sender: str | None = None) -> None:
    installed = await tokens.holder_of(token)
    event = frame.event
    if event.startswith("tool.result."):
        return await results.deliver(token, event.removeprefix("tool.result."), frame.data)
    if event != "chat.message.send":
        check_publishable(installed.manifest, event, frame.data)
        return await bus.tell_user(token.user_id, event, frame.data, sender=sender)
    if not allows_event(installed.manifest.permissions, event):
        raise MissingPermission(installed.manifest.id, f"events:{event}")
    installed.require("chat:send")
    message = validated(SendFrame, frame.data)
    await actions.send(Origin(Caller(token.user_id, token.api_token_id)), message.conversation_id, message)
    return None


class Publish(ApiEndpoint[Frame]):
    """For a sidecar's token: publish a slow tool's result, or an event that the manifest declares."""

    route = "events"
    request_shape = Frame
    responses = {200: dict}

    async def respond(self, caller: Caller, request: Frame) -> JsonObject:
        if TOKEN not in self.scope:
            raise Forbidden("This route is for a sidecar's token. Others publish on /ws/events.")
        await publish(self.scope[TOKEN], request)
        return {}


class SidecarSocket(Consumer):
    """It closes when its token loses its force."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scope, self.base_send = scope, send
        self._token: tokens.Token = scope[TOKEN]
        await receive()
        async with bus.Subscription(bus.user_topic(self._token.user_id), bus.THIS_PROCESS) as subscription:
            await self.send({"type": "websocket.accept"})
            relay = asyncio.create_task(self._relay(subscription))
            try:
                while (message := await receive())["type"] == "websocket.receive":
                    if not relay.done():
                        await self._on_frame(message.get("text") or message.get("bytes") or "", subscription)
            finally:
                relay.cancel()
                await asyncio.wait([relay])

    async def _on_frame(self, text: str | bytes, subscription: bus.Subscription) -> None:
        frame = None
        try:
            limits.count_frame(self.scope, self._token.user_id)
            frame = validated(Frame, await jsonio.read_object(text))
            return await publish(self._token, frame, subscription.address)
        except SwitchboardError as error:
            refusal = error.body()
        except Exception:
            logger.exception("A sidecar's frame failed")
            refusal = SwitchboardError().body()
        return await self._send_event(bus.event("error", {**refusal, "event": frame and frame.event}))

    async def _relay(self, subscription: bus.Subscription) -> None:
        with suppress(NotAuthenticated, TimeoutError):
            async with asyncio.timeout(self._token.expires_at - time.time()):
                while True:
                    envelope = await subscription.receive()
                    granted = (await tokens.holder_of(self._token)).manifest.permissions
                    is_for_it = envelope["type"] == "event" and envelope.get("sender") != subscription.address
                    if is_for_it and _is_heard(envelope["name"]) and allows_event(granted, envelope["name"]):
                        await self._send_event(envelope)
        await self.send({"type": "websocket.close", "code": SIGNED_OUT})

    async def _send_event(self, envelope: bus.Envelope) -> None:
        text = f'{{"event":"{envelope["name"]}","data":{envelope["data"]}}}'
        await self.base_send({"type": "websocket.send", "text": text})


def _is_heard(event: str) -> bool:
    return routes.direction_of(event) == "both" or any(fnmatchcase(event, each) for each in HEARD)
