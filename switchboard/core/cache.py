"""Django's cache in Redis. It holds the limits on signing in, which must outlast an outage."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

RETRY_SECONDS = 2


class SharedCache(RedisCache):
    """Keeps a copy of what this process wrote, and answers from that while Redis is out of reach."""

    # On the class, since Django makes an instance for each request.
    _down_until = 0.0
    _own = LocMemCache("own", {"OPTIONS": {"MAX_ENTRIES": 100_000}})

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        shared = super().get
        return self._ask(lambda: shared(key, default, version), self._own.get(key, default, version))

    def add(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        shared = super().add
        is_added = self._ask(lambda: shared(key, value, timeout, version), None)
        if is_added is None:
            return self._own.add(key, value, timeout, version)
        if is_added:
            self._own.set(key, value, timeout, version)
        return is_added

    def set(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        shared = super().set
        self._own.set(key, value, timeout, version)
        self._ask(lambda: shared(key, value, timeout, version), None)

    def delete(self, key: Any, version: int | None = None) -> bool:
        shared = super().delete
        return self._ask(lambda: shared(key, version), self._own.delete(key, version))

    def add_up(self, amounts: Mapping[str, int], seconds: int) -> dict[str, tuple[int, float]]:
        """Add to counters that last `seconds`. Return each one's total and time left, or none at all."""

        def run() -> dict[str, tuple[int, float]]:
            batch = self._cache.get_client(write=True).pipeline()
            for name, amount in amounts.items():
                key = self.make_key(name)
                batch.set(key, 0, ex=seconds, nx=True)
                batch.incrby(key, amount)
                batch.pttl(key)
            replies = batch.execute()
            totals = zip(amounts, replies[1::3], replies[2::3], strict=True)
            return {name: (total, left / 1000) for name, total, left in totals}

        return self._ask(run, {})

    def _ask[T](self, redis: Callable[[], T], otherwise: T) -> T:
        if time.monotonic() >= SharedCache._down_until:
            try:
                return redis()
            except RedisError:
                SharedCache._down_until = time.monotonic() + RETRY_SECONDS
        return otherwise
