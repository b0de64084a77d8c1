"""The other processes of this installation, as each last described itself in Redis."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import orjson
from django.conf import settings
from django.utils.crypto import salted_hmac

from switchboard.core import bus
from switchboard.core.jsonio import JsonObject

EVERY_SECONDS = 5
GONE_AFTER_SECONDS = 3 * EVERY_SECONDS


@contextmanager
def _as_os_error() -> Iterator[None]:
    # Imported late, since most installations have no Redis.
    from redis import RedisError

    try:
        yield
    except RedisError as error:
        raise ConnectionError(f"Redis is out of reach: {error}") from None


def key_check() -> str:
    """Tells whether two processes have the same secret key, and nothing of the key."""
    return salted_hmac("peers", "", algorithm="sha256").hexdigest()


@_as_os_error()
def announce(**facts: Any) -> None:
    """This and those below block, and raise OSError if Redis is out of reach."""
    description = {**facts, "key_check": key_check(), "at": time.time()}
    _client().hset(_name(), bus.PROCESS_ID.hex, orjson.dumps(description))


@_as_os_error()
def leave() -> None:
    _client().hdel(_name(), bus.PROCESS_ID.hex)


def others() -> list[JsonObject]:
    return _others() if settings.REDIS_URL else []


@_as_os_error()
def _others() -> list[JsonObject]:
    described = {name.decode(): orjson.loads(text) for name, text in _client().hgetall(_name()).items()}
    if gone := [name for name, each in described.items() if time.time() - each["at"] > GONE_AFTER_SECONDS]:
        _client().hdel(_name(), *gone)
    return [each for name, each in described.items() if name not in (*gone, bus.PROCESS_ID.hex)]


def with_another_key() -> list[str]:
    return [each["name"] for each in others() if each["key_check"] != key_check()]


@cache
def _client() -> Any:
    from redis import Redis

    return Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)


def _name() -> str:
    return f"{settings.REDIS_PREFIX}processes"
