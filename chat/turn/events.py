"""Tells a user's sockets, and whoever follows one answer, what has happened."""

import asyncio
from typing import Any, Self
from uuid import UUID

from django.db import Error as DatabaseError

from chat.conversations import message_for
from chat.models import UNFINISHED, Message, Status
from switchboard.core import bus, db
from switchboard.core.background import spawn
from switchboard.core.errors import NotFound

POLL_SECONDS = 2


def _answer_topic(answer_id: UUID) -> str:
    return f"answer.{answer_id}"


def _state_event(answer: Message) -> bus.Envelope:
    has_ended = answer.status not in UNFINISHED
    name = "chat.message.received" if has_ended else "chat.message.updated"
    return bus.event(name, answer.as_json(), is_settled=answer.status != Status.STREAMING)


class Announcer:
    def __init__(self, user_id: UUID, answer_id: UUID) -> None:
        self._topics = (bus.user_topic(user_id), _answer_topic(answer_id))

    async def event(self, name: str, data: Any) -> None:
        await self._publish(bus.event(name, data))

    async def state(self, answer: Message) -> None:
        await self._publish(_state_event(answer))

    async def _publish(self, envelope: bus.Envelope) -> None:
        for topic in self._topics:
            await bus.publish(topic, envelope)


async def announce_state(user_id: UUID, *answers: Message) -> None:
    for answer in answers:
        await Announcer(user_id, answer.pk).state(answer)


async def announce_deleted(answer_id: UUID) -> None:
    await bus.publish(_answer_topic(answer_id), {"type": "deleted"})


class Follower(bus.Subscription):
    """Iterates over one answer's events, until it ends or awaits approval, in whichever process."""

    _poller: asyncio.Task[None] | None = None
    _is_settled = False

    async def follow(self, user_id: UUID, answer_id: UUID, *, may_have_settled: bool) -> None:
        await self.join(_answer_topic(answer_id))
        if self.is_open:
            self._poller = spawn(self._poll(user_id, answer_id, 0 if may_have_settled else POLL_SECONDS))

    async def settled(self) -> bus.Envelope:
        async for envelope in self:
            last = envelope
        return last

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bus.Envelope:
        if self._is_settled:
            raise StopAsyncIteration
        envelope = await self.receive()
        if envelope["type"] == "deleted":
            raise NotFound("message")
        self._is_settled = envelope.get("is_settled", False)
        return envelope

    async def __aexit__(self, *_: object) -> None:
        if self._poller:
            self._poller.cancel()
        await super().__aexit__()

    async def _poll(self, user_id: UUID, answer_id: UUID, delay: float) -> None:
        """The bus may lose the ending, and the database will not."""
        while True:
            await asyncio.sleep(delay)
            delay = POLL_SECONDS
            try:
                answer = await db.read(message_for, user_id, answer_id)
            except NotFound:
                await bus.send(self.address, {"type": "deleted"})
            except DatabaseError:
                continue
            else:
                if answer.status != Status.STREAMING:
                    await bus.send(self.address, _state_event(answer))
