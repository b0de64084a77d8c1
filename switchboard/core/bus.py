"""The event bus. It may lose messages, so store first: the bus only wakes."""

import asyncio
import uuid
from contextlib import suppress
from functools import cache
from typing import Any, Self, cast

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction

from switchboard.core import jsonio
from switchboard.core.layer import LocalLayer

Envelope = dict[str, Any]

PROCESS_ID = uuid.uuid4()
THIS_PROCESS = f"process.{PROCESS_ID}"
# Published there when messages between processes may have been lost.
GAP: Envelope = {"type": "bus.gap"}
CONNECT_SECONDS = 3


def user_topic(user_id: uuid.UUID) -> str:
    return f"user.{user_id}"


def event(name: str, data: Any, **extra: Any) -> Envelope:
    """An event for clients, encoded once however many will receive it."""
    return {"type": "event", "name": name, "data": jsonio.dumps(data), **extra}


@cache
def _layer() -> LocalLayer:
    return cast(LocalLayer, get_channel_layer())


def is_connected() -> bool:
    """To the other processes, if there are any."""
    return _layer().is_connected


async def connect() -> None:
    """The server starts without Redis too, and goes on trying."""
    _layer().start()
    with suppress(TimeoutError):
        async with asyncio.timeout(CONNECT_SECONDS):
            while not is_connected():  # noqa: ASYNC110
                await asyncio.sleep(0.005)


async def publish(topic: str, envelope: Envelope) -> None:
    await _layer().group_send(topic, envelope)


def publish_on_commit(topic: str, envelope: Envelope) -> None:
    """For a synchronous view. asgiref takes the publishing back to the server's event loop."""
    transaction.on_commit(lambda: async_to_sync(publish)(topic, envelope), robust=True)


async def tell_user(user_id: uuid.UUID, name: str, data: Any, **extra: Any) -> None:
    """Send an event to each of a user's sockets."""
    await publish(user_topic(user_id), event(name, data, **extra))


def tell_user_on_commit(user_id: uuid.UUID, name: str, data: Any) -> None:
    publish_on_commit(user_topic(user_id), event(name, data))


async def send(address: str, envelope: Envelope) -> None:
    """Deliver to the one subscription that has this address."""
    await _layer().send(address, envelope)


class Subscription:
    """A queue of what is published to some topics or sent to its address, inside `async with`.

    Cancelling `receive` ends the subscription, as the channel layers have it.
    """

    address: str

    def __init__(self, *topics: str) -> None:
        self._topics = list(topics)
        self.is_open = False

    async def __aenter__(self) -> Self:
        self.address = await _layer().new_channel()
        self.is_open = True
        for topic in self._topics:
            await _layer().group_add(topic, self.address)
        return self

    async def join(self, topic: str) -> None:
        if self.is_open:
            self._topics.append(topic)
            await _layer().group_add(topic, self.address)

    async def receive(self) -> Envelope:
        try:
            return await _layer().receive(self.address)
        except asyncio.CancelledError:
            self.is_open = False
            raise

    async def __aexit__(self, *_: object) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                while self.is_open:
                    await self.receive()
        for topic in self._topics:
            await _layer().group_discard(topic, self.address)
