"""The warm workers of one release. Extensions share none, so one cannot starve or crash another."""

import asyncio
import time
from collections import Counter
from enum import Enum, auto
from typing import Any
from uuid import UUID
from weakref import WeakValueDictionary

from extensions.runtimes.starlark.script import Script
from extensions.runtimes.starlark.worker import Crash, Host, ScriptError, Worker
from switchboard.core.jsonio import JsonObject

WORKERS_PER_LANE = 2
SPARE_IDLE_SECONDS = 30
LAST_IDLE_SECONDS = 3600
STRIKES = 3
STRIKE_SECONDS = 60


class Lane(Enum):
    """Each may use workers of its own, so that a slow tool or observer delays no message."""

    GUARD = auto()
    OBSERVER = auto()
    TOOL = auto()


class Pool:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._lanes = {lane: asyncio.Semaphore(WORKERS_PER_LANE) for lane in Lane}
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._crashes: list[tuple[float, Lane, UUID]] = []
        self._last_used = time.monotonic()
        # A user takes one worker of a lane at a time. The entry lasts while they have a call under way.
        self._queues = WeakValueDictionary[tuple[Lane, UUID], asyncio.Lock]()
        self._calls = 0

    async def call(self, lane: Lane, user_id: UUID, request: JsonObject, host: Host) -> Any:
        self._last_used = time.monotonic()
        self._check_not_held_back(lane, user_id)
        self._calls += 1
        try:
            async with self._queues.setdefault((lane, user_id), asyncio.Lock()), self._lanes[lane]:
                self._check_not_held_back(lane, user_id)
                return await self._run(request, host)
        except Crash:
            self._crashes.append((time.monotonic(), lane, user_id))
            raise
        finally:
            self._calls -= 1

    def trim(self, *, is_current: bool) -> bool:
        """Let go of workers that a burst left behind. Return whether the pool is still in use."""
        now = time.monotonic()
        while len(self._idle) > 1 and now - self._idle[0].last_used > SPARE_IDLE_SECONDS:
            self._idle.pop(0).kill()
        return self._calls > 0 or (is_current and now - self._last_used < LAST_IDLE_SECONDS)

    def close(self) -> None:
        for worker in [*self._idle, *self._busy]:
            worker.kill()

    async def _run(self, request: JsonObject, host: Host) -> Any:
        worker = self._take()
        try:
            if not worker.is_alive:
                await worker.start()
            return await worker.call(request, host)
        finally:
            self._busy.remove(worker)
            if worker.is_alive:
                self._idle.append(worker)

    def _take(self) -> Worker:
        while self._idle and not self._idle[-1].is_alive:
            self._idle.pop().kill()
        worker = self._idle.pop() if self._idle else Worker(self._script)
        self._busy.add(worker)
        return worker

    def _check_not_held_back(self, lane: Lane, user_id: UUID) -> None:
        """One user's input must not stop an extension for all, so that takes crashes for several."""
        if not self._crashes:
            return
        since = time.monotonic() - STRIKE_SECONDS
        self._crashes = [crash for crash in self._crashes if crash[0] > since]
        by_user = Counter(user for _, where, user in self._crashes if where is lane)
        if max(by_user[user_id], len(by_user)) >= STRIKES:
            raise ScriptError(
                f"It has crashed {STRIKES} times, and is held back for up to {STRIKE_SECONDS} s."
            )
