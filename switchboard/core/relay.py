"""The channel layer for several processes: delivery at home as ever, and to the others through Redis.

channels-redis alone would put a round trip to Redis in the way of every chunk, let a slow socket's
queue grow without bound, and stop a process's own turns whenever Redis did.
"""

import asyncio
import logging
from collections import defaultdict
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer
from redis import RedisError
from redis.asyncio import Redis

from switchboard.core import bus
from switchboard.core.background import spawn
from switchboard.core.layer import LocalLayer

logger = logging.getLogger(__name__)

Message = dict[str, Any]

EVERYONE = "processes"
MAX_WAITING = 50_000
PATIENCE_SECONDS = 2
CHECK_SECONDS = 0.5


class RelayLayer(LocalLayer):
    def __init__(self, url: str, prefix: str) -> None:
        super().__init__()
        self._url, self._prefix = url, prefix
        self._me = bus.PROCESS_ID.hex
        self._redis: Any = None
        self._inbox = ""
        self._subscribed: set[str] = set()
        self._outbox: list[tuple[str, str | None, Message]] = []
        self._has_work = asyncio.Event()
        self._flushed = asyncio.Event()
        self._changed_groups: set[str] = set()
        self._has_failed = False
        self.is_connected = False

    def start(self) -> None:
        """In a process that never serves, such as a command, the bus stays at home."""
        spawn(self._stay_connected())

    async def new_channel(self) -> str:
        return await self.open_channel(f"{self._me}.")

    async def send(self, channel: str, message: Message) -> None:
        if (process := channel.partition(".")[0]) == self._me:
            self._deliver(channel, message)
        else:
            self._post(process, channel, message)

    async def group_send(self, group: str, message: Message) -> None:
        await super().group_send(group, message)
        if group != bus.THIS_PROCESS:
            self._post(group, None, message)

    async def group_add(self, group: str, channel: str) -> None:
        await super().group_add(group, channel)
        if self.is_connected and (group not in self._subscribed or group in self._changed_groups):
            self._changed_groups.add(group)
            self._has_work.set()
            # So that what is published elsewhere once this returns is heard.
            await self._flushed.wait()

    async def group_discard(self, group: str, channel: str) -> None:
        await super().group_discard(group, channel)
        if self.is_connected and group not in self._groups:
            self._changed_groups.add(group)
            self._has_work.set()

    def _post(self, topic: str, channel: str | None, message: Message) -> None:
        if self.is_connected:
            self._outbox.append((topic, channel, message))
            self._has_work.set()

    async def _stay_connected(self) -> None:
        while True:
            self._redis = RedisPubSubChannelLayer(hosts=[self._url], prefix=self._prefix)
            try:
                async with Redis.from_url(self._url, single_connection_client=True) as witness:
                    await self._relay(witness)
            except* (RedisError, OSError) as failures:
                if self.is_connected or not self._has_failed:
                    logger.warning("Redis is out of reach: %r", failures.exceptions[0])
            self.is_connected, self._has_failed = False, True
            self._outbox.clear()
            self._flushed.set()
            await asyncio.wait([spawn(self._redis.flush())], timeout=PATIENCE_SECONDS)
            await asyncio.sleep(CHECK_SECONDS)

    async def _relay(self, witness: Redis) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            connection_id = await witness.client_id()
            self._inbox = await self._redis.new_channel()
            for topic in (EVERYONE, self._me):
                await self._redis.group_add(topic, self._inbox)
        self._subscribed, self._changed_groups = set(), set(self._groups)
        self.is_connected, self._flushed = True, asyncio.Event()
        self._has_work.set()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_sending())
            tasks.create_task(self._keep_receiving())
            await self._flushed.wait()
            if self._has_failed:
                # Events were lost both ways, so every process's clients must look again.
                logger.warning("Redis is back.")
                await LocalLayer.group_send(self, bus.THIS_PROCESS, bus.GAP)
                self._post(EVERYONE, None, bus.GAP)
            while True:
                await asyncio.sleep(CHECK_SECONDS)
                # redis-py reconnects without a word, and only a connection's id gives that away.
                async with asyncio.timeout(PATIENCE_SECONDS * 5):
                    if await witness.client_id() != connection_id or len(self._outbox) > MAX_WAITING:
                        raise ConnectionError("it has restarted, or fallen behind")

    async def _keep_sending(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            flushed, self._flushed = self._flushed, asyncio.Event()
            try:
                await self._update_subscriptions()
            finally:
                flushed.set()
            by_topic: defaultdict[str, list[Any]] = defaultdict(list)
            outbox, self._outbox = self._outbox, []
            for topic, channel, message in outbox:
                by_topic[topic].append([channel, message])
            for topic, batch in by_topic.items():
                await self._redis.group_send(topic, {"from": self._me, "topic": topic, "batch": batch})

    async def _update_subscriptions(self) -> None:
        changed, self._changed_groups = self._changed_groups, set()
        for group in changed:
            if group in self._groups:
                await self._redis.group_add(group, self._inbox)
                self._subscribed.add(group)
            else:
                self._subscribed.discard(group)
                await self._redis.group_discard(group, self._inbox)

    async def _keep_receiving(self) -> None:
        while True:
            parcel = await self._redis.receive(self._inbox)
            if parcel["from"] == self._me:
                continue
            topic = bus.THIS_PROCESS if parcel["topic"] == EVERYONE else parcel["topic"]
            for channel, message in parcel["batch"]:
                if channel:
                    self._deliver(channel, message)
                else:
                    await LocalLayer.group_send(self, topic, message)
