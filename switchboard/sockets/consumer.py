"""/ws/events: the bus, as one tab or program sees it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chat.revisions import actions as revising
from chat.turn import actions
from chat.turn.origin import Origin
from extensions import hooks, registry
from extensions.calls import ExtensionCalls, InvokeFrame
from switchboard.accounts import limits
from switchboard.accounts.auth import authenticate, identify
from switchboard.accounts.standing import in_good_standing
from switchboard.core import bus, config, db, jsonio, lifetime, metrics, routes
from switchboard.core.endpoint import Consumer
from switchboard.core.errors import Forbidden, Invalid, NotAuthenticated, SwitchboardError, Unavailable
from switchboard.core.jsonio import JsonObject
from switchboard.core.shapes import validated
from switchboard.sockets.frames import (
    COME_BACK,
    SIGNED_OUT,
    ContinueFrame,
    DecisionFrame,
    EditFrame,
    Frame,
    MessageFrame,
    OfferedTool,
    OfferFrame,
    RetryFrame,
    SendFrame,
)
from tools import outside
from tools.bridge import Tab
from tools.protocol import Decision

logger = logging.getLogger(__name__)

# Each socket hears of each other, so the cost of presence is the square of their number.
MAX_SOCKETS_WITH_PRESENCE = 100
MAX_SOCKETS_PER_USER = 500
SOCKETS_AT_ONCE = 200

_open: dict[UUID, set[EventsConsumer]] = {}
metrics.sockets.set_function(lambda: sum(map(len, list(_open.values()))))

MESSAGE_ACTIONS: dict[str, Callable[[Origin, UUID], Awaitable[object]]] = {
    "chat.message.choose": revising.choose,
    "chat.message.fork": revising.fork,
    "chat.message.withdraw": revising.withdraw,
}


def has_room_for(user_id: UUID) -> bool:
    return len(_open.get(user_id, ())) < MAX_SOCKETS_PER_USER


class EventsConsumer(Consumer):
    """Reads the client and the bus in a task each, so that neither waits for the other."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.scope, self.base_send = scope, send
        await receive()
        try:
            self._checked_in = config.epoch()
            self.caller = await authenticate(scope)
            self._extensions_revision = await registry.revision()
        except SwitchboardError:
            return await self.send({"type": "websocket.close"})
        self._topic = bus.user_topic(self.caller.user_id)
        self._is_open = True
        async with bus.Subscription(self._topic) as subscription:
            # Nothing is awaited between this and joining, so a burst cannot pass the limit.
            if not has_room_for(self.caller.user_id):
                return await self.send({"type": "websocket.close"})
            self._origin = Origin(self.caller, connection=subscription.address)
            self._tab = Tab(self.caller.user_id, subscription.address)
            self._calls = ExtensionCalls(self.caller, subscription.address, self._emit)
            relay = asyncio.create_task(self._relay_bus(subscription))
            self._siblings = _open.setdefault(self.caller.user_id, set())
            self._siblings.add(self)
            try:
                await self.send({"type": "websocket.accept"})
                await self._announce_presence("online")
                await self._is_still_signed_in()
                while (message := await receive())["type"] == "websocket.receive":
                    await self._on_frame(message.get("text") or message.get("bytes") or "")
            finally:
                self._siblings.remove(self)
                if not self._siblings:
                    del _open[self.caller.user_id]
                relay.cancel()
                self._calls.close()
                await asyncio.wait([relay])
                # Its offer lapses by itself.
                with suppress(Unavailable):
                    await self._tab.close()
                await self._announce_presence("offline")
        return None

    # From the client

    async def _on_frame(self, text: str | bytes) -> None:
        frame = None
        try:
            if await self._is_still_signed_in():
                try:
                    frame = validated(Frame, await jsonio.read_object(text))
                finally:
                    # After reading it, so that a refusal can name what it refuses.
                    limits.count_frame(self.scope, self.caller.user_id)
                await self._act_on(frame.event, frame.data)
        except SwitchboardError as error:
            await self._refuse(frame, error)
        except Exception:
            logger.exception("A socket frame failed")
            await self._refuse(frame, SwitchboardError())

    async def _act_on(self, event: str, data: JsonObject) -> None:
        if lifetime.is_stopping() and event.startswith("chat."):
            raise Unavailable
        if event == "chat.message.send":
            message = validated(SendFrame, data)
            await actions.send(self._origin, message.conversation_id, message)
        elif event == "chat.message.retry":
            attempt = validated(RetryFrame, data)
            await actions.retry(self._origin, attempt.message_id, attempt)
        elif event == "chat.message.continue":
            more = validated(ContinueFrame, data)
            await revising.continue_answer(self._origin, more.message_id, more.model)
        elif event == "chat.message.edit":
            edit = validated(EditFrame, data)
            await revising.edit(self._origin, edit.message_id, edit)
        elif action := MESSAGE_ACTIONS.get(event):
            await action(self._origin, validated(MessageFrame, data).message_id)
        elif event == "tool.decide":
            frame = validated(DecisionFrame, data)
            await self._decide(frame.call_id, frame.decision)
        elif event == "tool.invoke":
            await self._calls.start(validated(InvokeFrame, data))
        elif event == "tool.offer":
            await self._offer(validated(OfferFrame, data).tools)
        elif event.startswith("tool.result."):
            await self._tab.answer(event.removeprefix("tool.result."), data)
        elif routes.direction_of(event) == "both":
            (chain,) = await hooks.chains_for(self.caller.user_id, event)
            data = await chain.run(data)
            await bus.publish(self._topic, bus.event(event, data, sender=self._origin.connection))
        elif routes.direction_of(event) == "to_client":
            raise Forbidden(_("Only the server sends {event}.").format(event=event))
        else:
            raise Invalid(_("{event} is not an event that the server takes.").format(event=event))

    async def _decide(self, call_id: UUID, decision: Decision) -> None:
        if not (
            self._calls.take_decision(call_id, decision)
            or await outside.take_decision(self.caller, call_id, decision)
        ):
            await actions.decide(self._origin, call_id, decision)

    async def _offer(self, offered: list[OfferedTool]) -> None:
        names = {(tool.extension, tool.name) for tool in offered}
        declared = await db.read(registry.declarations_for, self.caller.user_id)
        tools = [tool for tool in declared if (tool.extension, tool.name) in names]
        await self._tab.offer(tools)
        accepted = [{"extension": tool.extension, "name": tool.name} for tool in tools]
        await self._emit("tool.offered", {"tools": accepted})

    async def _refuse(self, frame: Frame | None, error: SwitchboardError) -> None:
        data = frame.data if frame else {}
        subject = data.get("id") or data.get("message_id") or data.get("callId")
        refusal = {**error.body(), "event": frame.event if frame else None, "id": subject}
        await self._emit("error", refusal)

    # From the bus

    async def _relay_bus(self, subscription: bus.Subscription) -> None:
        while True:
            envelope = await subscription.receive()
            try:
                await self._on_envelope(envelope)
            except Exception:
                logger.exception("A socket could not handle %s", envelope["type"])

    async def _on_envelope(self, envelope: bus.Envelope) -> None:
        match envelope["type"]:
            case "event" if envelope.get("sender") != self._origin.connection:
                await self._send_event(envelope)
            case "tool.call":
                self._tab.expect(envelope["call"], envelope["reply_to"])
                await self._send_event(envelope)
            case "tool.cancel":
                self._tab.forget(envelope["call"])
                await self._send_event(envelope)
            case "signed.out" if envelope["session"] == self.caller.session:
                await self.close(SIGNED_OUT)

    async def catch_up(self, checked_in: object | None) -> None:
        """With a change of configuration. `checked_in` is an epoch in which the caller was found good."""
        self._checked_in = checked_in or self._checked_in
        if checked_in or await self._is_still_signed_in():
            revision = await registry.revision()
            if revision != self._extensions_revision:
                self._extensions_revision = revision
                await self._emit("extension.changed", {})

    # Both ways

    async def _is_still_signed_in(self) -> bool:
        if self._is_open and self._checked_in is not (epoch := config.epoch()):
            try:
                await identify(self.scope)
                self._checked_in = epoch
            except NotAuthenticated:
                await self.close(SIGNED_OUT)
        return self._is_open

    async def close(self, code: int) -> None:
        if self._is_open:
            self._is_open = False
            await self.send({"type": "websocket.close", "code": code})

    async def _emit(self, event: str, data: JsonObject) -> None:
        await self._send_event(bus.event(event, data))

    async def _send_event(self, envelope: bus.Envelope) -> None:
        if self._is_open:
            text = f'{{"event":"{envelope["name"]}","data":{envelope["data"]}}}'
            await self.base_send({"type": "websocket.send", "text": text})

    async def _announce_presence(self, status: str) -> None:
        if len(self._siblings) > MAX_SOCKETS_WITH_PRESENCE:
            return
        connection = self._origin.connection
        presence = {"user_id": self.caller.user_id, "connection": connection, "status": status}
        await bus.publish(self._topic, bus.event("user.presence", presence))


async def watch_over_all() -> None:
    """One task for what concerns every socket, so that thousands of them never wake at once."""
    async with bus.Subscription(bus.THIS_PROCESS) as news:
        while True:
            envelope = await news.receive()
            try:
                await (send_away() if envelope == bus.GAP else _pass_on_change())
            except Exception as error:  # noqa: BLE001
                # A revocation may have been missed, and connecting again checks each caller afresh.
                logger.warning("Sockets are closed, since they could not be checked: %r", error)
                await send_away()


async def send_away(except_users: Collection[UUID] = ()) -> None:
    async for consumer in _each_open():
        if consumer.caller.user_id not in except_users:
            await consumer.close(COME_BACK)


async def _pass_on_change() -> None:
    epoch = config.epoch()
    good = await db.read(in_good_standing, {each.caller for group in _open.values() for each in group})
    async for consumer in _each_open():
        await consumer.catch_up(epoch if consumer.caller in good else None)


async def _each_open() -> AsyncIterator[EventsConsumer]:
    for count, consumer in enumerate([each for group in _open.values() for each in group], 1):
        yield consumer
        if count % SOCKETS_AT_ONCE == 0:
            await asyncio.sleep(0.001)
