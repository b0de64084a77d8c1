import asyncio
import uuid
from contextlib import suppress
from typing import Any

from channels.layers import BaseChannelLayer


class LocalLayer(BaseChannelLayer):
    """A channel layer for one process, in which delivery costs the same however many sockets are open.

    Channels' own in-memory layer scans every channel on each message. This one behaves as
    channels-redis's PubSub layer does: cancelling `receive` releases the channel.
    """

    extensions = ["groups"]
    is_connected = True

    def __init__(self, capacity: int = 4096) -> None:
        super().__init__(capacity=capacity)
        self._queues: dict[str, asyncio.Queue[dict[str, Any]]] = {}
        self._groups: dict[str, set[str]] = {}

    def start(self) -> None:
        """There is nothing to connect to."""

    async def new_channel(self) -> str:
        return await self.open_channel("")

    async def open_channel(self, prefix: str) -> str:
        channel = prefix + uuid.uuid4().hex
        self._queues[channel] = asyncio.Queue(self.capacity)
        return channel

    async def send(self, channel: str, message: dict[str, Any]) -> None:
        self._deliver(channel, message)

    async def receive(self, channel: str) -> dict[str, Any]:
        try:
            return await self._queues[channel].get()
        except asyncio.CancelledError:
            del self._queues[channel]
            raise

    async def group_add(self, group: str, channel: str) -> None:
        self._groups.setdefault(group, set()).add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        members = self._groups.get(group, set())
        members.discard(channel)
        if not members:
            self._groups.pop(group, None)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        for channel in self._groups.get(group, ()):
            self._deliver(channel, message)

    def _deliver(self, channel: str, message: dict[str, Any]) -> None:
        with suppress(KeyError, asyncio.QueueFull):
            self._queues[channel].put_nowait(message)
