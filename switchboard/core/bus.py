"""The event bus. It may lose messages, so store first: the bus only wakes."""

import asyncio
import logging
import uuid
from contextlib import suppress
from functools import cache
from typing import Any, Self, cast

from asgiref.sync import async_to_sync
from channels.layers import BaseChannelLayer, get_channel_layer
from django.db import transaction

from switchboard.core import jsonio

logger = logging.getLogger(__name__)

Envelope = dict[str, Any]

PROCESS_ID = uuid.uuid4()
THIS_PROCESS = f"process.{PROCESS_ID}"


def user_topic(user_id: uuid.UUID) -> str:
    return f"user.{user_id}"


def event(name: str, data: Any, **extra: Any) -> Envelope:
    """An event for clients, encoded once however many will receive it."""
    return {"type": "event", "name": name, "data": jsonio.dumps(data), **extra}


@cache
def _layer() -> BaseChannelLayer:
    return cast(BaseChannelLayer, get_channel_layer())


async def publish(topic: str, envelope: Envelope) -> None:
    try:
        await _layer().group_send(topic, envelope)
    except Exception:
        logger.exception("The bus lost a message for %s", topic)


def publish_on_commit(topic: str, envelope: Envelope) -> None:
    """For a synchronous view. asgiref takes the publishing back to the server's event loop."""
    transaction.on_commit(lambda: async_to_sync(publish)(topic, envelope), robust=True)


async def send(address: str, envelope: Envelope) -> None:
    """Deliver to the one subscription that has this address."""
    try:
        await _layer().send(address, envelope)
    except Exception:
        logger.exception("The bus lost a message for %s", address)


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
