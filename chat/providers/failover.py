"""Tries keys, then models, then waits and tries again, until some output has come. Then never again."""

import asyncio
import math
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.providers import errors, keys, kinds
from chat.providers.errors import ProviderError, Remedy
from chat.providers.upstream import Model, Upstream
from switchboard.core import metrics
from switchboard.core.errors import SwitchboardError

Countdown = Callable[[int, ProviderError], Awaitable[None]]

# A provider that took its time to fail is tried last for this long.
OUTAGE_SECONDS = 30
SLOW_FAILURE_SECONDS = 5

_outages: dict[str, float] = {}


@dataclass(frozen=True, slots=True)
class Patience:
    retries: int
    first_wait: float
    longest_wait: float
    # Told each second that is left, and zero at the end.
    countdown: Countdown | None = None

    @classmethod
    def watched(cls, countdown: Countdown) -> Patience:
        """For a person, who sees the wait and can stop it."""
        return cls(settings.PROVIDER_RETRIES, 1, 60, countdown)


# For programs, which have retries and deadlines of their own.
BRIEF = Patience(min(2, settings.PROVIDER_RETRIES), 0.25, 2)


class Failover[Piece]:
    """One request's way down a chain of models. `ask` gets each with one key in its `upstream`.

    A false piece, such as an empty batch, is not output.
    """

    def __init__(
        self, chain: Sequence[Model], ask: Callable[[Model], AsyncGenerator[Piece]], patience: Patience
    ) -> None:
        self._chain, self._ask, self._patience = chain, ask, patience
        self._failures: dict[str, SwitchboardError] = {}
        self._has_output = False

    async def pieces(self) -> AsyncGenerator[Piece]:
        hopeful = sorted(self._chain, key=lambda model: _outages.get(model.id, 0) > time.monotonic())
        for retry in range(self._patience.retries + 1):
            for model in hopeful:
                failures: list[SwitchboardError] = []
                pool = model.pool or (model.upstream,)
                for upstream in await _keys_for(model, pool):
                    # Another request may have found this key out while the one before it was tried.
                    if failures and not await keys.usable([upstream], model.name):
                        continue
                    keyed = model if upstream is model.upstream else replace(model, upstream=upstream)
                    started = time.monotonic()
                    try:
                        async with aclosing(self._ask(keyed)) as pieces:
                            async for piece in pieces:
                                self._has_output = self._has_output or bool(piece)
                                yield piece
                    except SwitchboardError as error:
                        failures.append(error)
                        if await self._remedy(keyed, error, started) != Remedy.ANOTHER_KEY:
                            break
                    else:
                        await keys.worked(upstream)
                        return
                self._failures[model.id] = await _verdict(model, failures)
            hopeful = [model for model in hopeful if _is_transient(self._failures[model.id])]
            if retry == self._patience.retries or not await self._wait(hopeful, retry):
                break
        raise self._final()

    async def _remedy(self, model: Model, error: SwitchboardError, started: float) -> Remedy:
        if self._has_output:
            raise error
        metrics.attempts_failed.labels(model.id, error.code).inc()
        is_asked = model.id == self._chain[0].id
        remedy = error.remedy if isinstance(error, ProviderError) else Remedy.NONE
        if remedy == Remedy.NONE and is_asked:
            raise error
        if isinstance(error, ProviderError):
            await keys.failed(model.upstream, model.name, error)
        is_outage = isinstance(error, errors.Unreachable | errors.TimedOut)
        if is_outage and time.monotonic() - started > SLOW_FAILURE_SECONDS:
            _outages[model.id] = time.monotonic() + OUTAGE_SECONDS
        return remedy

    async def _wait(self, hopeful: Sequence[Model], retry: int) -> bool:
        """Until the first of these is worth another try. False if that is too far off."""
        backoff = self._patience.first_wait * 2**retry * random.uniform(0.75, 1.25)
        failures = (self._failures[model.id] for model in hopeful)
        waits = [(_seconds_for(each, backoff), each) for each in failures if isinstance(each, ProviderError)]
        if not waits:
            return False
        seconds, error = min(waits, key=lambda wait: wait[0])
        if seconds > self._patience.longest_wait + 1:
            return False
        for left in range(math.ceil(seconds), -1, -1):
            if self._patience.countdown:
                await self._patience.countdown(left, error)
            if left:
                await asyncio.sleep(seconds - left + 1)
                seconds = left - 1
        return True

    def _final(self) -> SwitchboardError:
        error = self._failures[self._chain[0].id]
        if others := ", ".join(f"{each.id} ({self._failures[each.id].code})" for each in self._chain[1:]):
            error.message += " " + _("Its fallbacks failed too: {models}.").format(models=others)
        return error


async def _keys_for(model: Model, pool: Sequence[Upstream]) -> list[Upstream]:
    usable = await keys.usable(pool, model.name)
    if not all(map(keys.state_of, pool)):
        return usable
    await kinds.traits_of(model.upstream.kind).revive(pool)
    return await keys.usable(pool, model.name)


async def _verdict(model: Model, failures: Sequence[SwitchboardError]) -> SwitchboardError:
    """Of the keys' failures, the one that gives most hope."""
    pool = model.pool or (model.upstream,)
    if not await keys.usable(pool, model.name):
        said = (getattr(each, "said", "") for each in reversed(failures) if _is_transient(each))
        if not failures or any(not isinstance(each, errors.KeyRefused) for each in failures) or len(pool) > 1:
            return keys.all_out(pool, next(said, ""))
    if not failures:
        # A key has returned just now.
        return errors.RateLimited(model.upstream)
    return min(reversed(failures), key=lambda each: (not _is_transient(each), _seconds_for(each, 0)))


def _is_transient(error: SwitchboardError) -> bool:
    return isinstance(error, ProviderError) and error.is_transient


def _seconds_for(error: SwitchboardError, backoff: float) -> float:
    if not (isinstance(error, ProviderError) and error.resets_at):
        return backoff
    # Jitter here too, or all who waited would return in the same instant.
    return max(0, (error.resets_at - timezone.now()).total_seconds()) + min(backoff, 1) * random.random() / 2
