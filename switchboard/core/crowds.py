"""Limits on how much runs at once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from typing import Any

from django.utils.translation import gettext as _

from switchboard.core.errors import TooManyAtOnce


class Queues:
    """One for each user, in this process: a few run, some more wait, and the rest are refused."""

    def __init__(self, *, running: int, in_all: int) -> None:
        self.running, self.in_all = running, in_all
        self._places: dict[Hashable, asyncio.Semaphore] = {}
        self._present = Counter[Hashable]()

    @asynccontextmanager
    async def turn_of(self, user: Hashable) -> AsyncIterator[None]:
        if self._present[user] >= self.in_all:
            message = _("You have %(count)d of these requests under way. Let some finish first.")
            raise TooManyAtOnce(message % {"count": self.in_all})
        self._present[user] += 1
        try:
            async with self._places.setdefault(user, asyncio.Semaphore(self.running)):
                yield
        finally:
            self._present[user] -= 1
            if not self._present[user]:
                del self._present[user], self._places[user]


class Turnstile:
    """An ASGI application, of which only so many requests work towards their response at once.

    One that has taken `seconds` goes on, but no longer counts.
    """

    def __init__(self, application: Any, at_once: int, seconds: float | None = None) -> None:
        self._application, self._places, self._seconds = application, asyncio.Semaphore(at_once), seconds

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._places.acquire()
        is_inside = True

        def leave() -> None:
            nonlocal is_inside
            if is_inside:
                is_inside = False
                self._places.release()

        async def leave_and_send(message: Any) -> None:
            leave()
            await send(message)

        if self._seconds:
            asyncio.get_running_loop().call_later(self._seconds, leave)
        try:
            await self._application(scope, receive, leave_and_send)
        finally:
            leave()
