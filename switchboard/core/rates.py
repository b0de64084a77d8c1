"""Limits by the minute. A request is counted in memory, and processes add their counts up once a second."""

import asyncio
import math
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.utils.translation import gettext

from switchboard.core.errors import RateLimited

WINDOW_SECONDS = 60


@dataclass(slots=True)
class _Count:
    ends: float
    total: int = 0
    unshared: int = 0


# Without a lock: two threads that race lose one request from a count, at worst.
_counts: dict[tuple[str, object], _Count] = {}


@dataclass(frozen=True, slots=True)
class Limit:
    name: str
    per_minute: int
    # Untranslated, with {seconds} in it.
    refusal: str

    def spend(self, who: object) -> None:
        """Count one, or raise. A minute begins with its first request."""
        key, now = (self.name, who), time.monotonic()
        count = _counts.get(key)
        if count is None or count.ends <= now:
            count = _counts[key] = _Count(now + WINDOW_SECONDS)
        if count.total >= self.per_minute:
            seconds = math.ceil(count.ends - now)
            raise RateLimited(gettext(self.refusal).format(seconds=seconds), seconds)
        count.total += 1
        count.unshared += 1


async def beat() -> None:
    now, busy = time.monotonic(), {}
    for (name, who), count in _counts.copy().items():
        if count.ends <= now:
            del _counts[name, who]
        elif count.unshared and settings.REDIS_URL:
            busy[f"rate:{name}:{who}"] = count
    if busy:
        await _share(busy)


async def _share(counts: dict[str, _Count]) -> None:
    amounts = {key: count.unshared for key, count in counts.items()}
    totals = await asyncio.to_thread(_shared_cache().add_up, amounts, WINDOW_SECONDS)
    for key, (total, seconds_left) in totals.items():
        count = counts[key]
        count.unshared -= amounts[key]
        # A Redis that has restarted knows less than this process does.
        count.total = max(count.total, total + count.unshared)
        count.ends = min(count.ends, time.monotonic() + seconds_left)


@cache
def _shared_cache() -> Any:
    return caches.create_connection("default")
