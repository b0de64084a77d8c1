"""Meters one request: room in its budgets before the provider is called, and a record afterwards."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from uuid import UUID, uuid4

from chat.models import Budget, Unit, UsageRecord
from chat.providers import prices
from chat.providers.sizes import LARGEST_WINDOW_TOKENS, Size, tokens_in
from chat.providers.types import Usage
from chat.providers.upstream import Model
from chat.usage import budgets
from chat.usage.budgets import Full, Reservation
from chat.usage.errors import BudgetBusy, Surcharged, Unpriced
from switchboard.accounts.auth import Caller
from switchboard.core import config, db, metrics
from switchboard.core.background import spawn
from switchboard.core.errors import SwitchboardError

logger = logging.getLogger(__name__)

# Held for an answer whose length neither the request nor the model's listing bounds.
LONGEST_ANSWER_TOKENS = 32_000
MAX_WAIT_SECONDS = 120
# Room that another process gives back is noticed this often.
POLL_SECONDS = 0.25

_budgets = config.Cached(budgets.budgets_of)
_has_budgets = config.Cached[None, bool](lambda _: Budget.objects.exists())
_holding: set[UUID] = set()
# Only the request at the head of a full budget's line asks the database.
_lines: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
_wakers: set[asyncio.Event] = set()


class Meter:
    """Use it in `with`."""

    def __init__(self, caller: Caller, model_id: str) -> None:
        self._caller, self._asked = caller, model_id
        self._began = time.monotonic()
        self.usage = Usage()
        self.output_bytes = 0
        # The provider may be charging for the latest attempt, as it would not for one that it refused.
        self.is_running = False
        self._model: Model | None = None
        self._price: prices.Price | None = None
        self._size: Callable[[], Size] = Size
        self._reserving: asyncio.Future[Reservation | Full] | None = None

    async def begin(self, model: Model, size: Callable[[], Size]) -> None:
        """Before each attempt. The size is measured only if a budget or an estimate needs it."""
        self.usage.clear()
        self._size, self.is_running = size, False
        if not (self._model and self._model.id == model.id):
            self._model = None
            if reserving := self._reserving:
                self._reserving = None
                await asyncio.shield(spawn(_settle(reserving, None)))
            self._price = await prices.price_for(model)
            caller = self._caller.user_id, self._caller.token_id
            if await _has_budgets.get(None) and (limits := await _budgets.get(caller)):
                await self._reserve(model, limits)
            self._model = model
        self.is_running = True

    def note_output(self, size: int) -> None:
        if size and not self.output_bytes and self._model:
            metrics.first_output.labels(self._model.id).observe(time.monotonic() - self._began)
        self.output_bytes += size

    def __enter__(self) -> None: ...

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        record = None
        if self._model:
            self._priced(self.usage)
            record = self._record(self._model, self._counted())
        if self._reserving:
            spawn(_settle(self._reserving, record))
        elif record:
            spawn(db.write_surely(record.save))
        self._report(record or UsageRecord(model=self._asked), _outcome_of(error))

    def _report(self, record: UsageRecord, outcome: str) -> None:
        metrics.requests.labels(record.model, outcome).inc()
        metrics.tokens.labels(record.model, "input").inc(record.input_tokens or 0)
        metrics.tokens.labels(record.model, "output").inc(record.output_tokens or 0)
        metrics.cost.labels(record.model).inc(float(record.cost or 0))
        if logger.isEnabledFor(logging.INFO):
            fields = {
                name: getattr(record, name) for name in ("model", "input_tokens", "output_tokens", "cost")
            }
            who = {"user": self._caller.user_id, "token": self._caller.token_id}
            seconds = round(time.monotonic() - self._began, 3)
            logger.info(
                "A model was asked.",
                extra={"fields": {**who, **fields, "outcome": outcome, "seconds": seconds}},
            )

    def _counted(self) -> Usage:
        usage = self.usage
        if not self.is_running:
            return Usage(0, 0, Decimal(0))
        if usage.input_tokens is not None and usage.output_tokens is not None:
            return usage
        guess = replace(usage)
        if guess.input_tokens is None:
            guess.input_tokens = self._size().likely_tokens
        if guess.output_tokens is None:
            guess.output_tokens = tokens_in(self.output_bytes)
        return self._priced(guess)

    def _priced(self, usage: Usage) -> Usage:
        if self._price and usage.cost is None:
            usage.cost = self._price.of(usage)
        return usage

    def _record(self, model: Model, usage: Usage) -> UsageRecord:
        return UsageRecord(
            user_id=self._caller.user_id,
            token_id=self._caller.token_id,
            model=model.id,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=usage.cost,
            is_estimated=usage is not self.usage and bool(usage.input_tokens or usage.output_tokens),
        )

    async def _reserve(self, model: Model, limits: Sequence[Budget]) -> None:
        size = self._size()
        likely, most = self._priced(Usage(size.likely_tokens, 0)), self._priced(_most_of(model, size))
        if any(budget.unit == Unit.MONEY for budget in limits):
            if most.cost is None and not model.upstream.preset.is_local:
                raise Unpriced(model.id)
            if size.surcharge and not model.upstream.preset.is_local:
                raise Surcharged(size.surcharge)

        async def attempt() -> Reservation | Full:
            _holding.add(request := uuid4())
            record = self._record(model, likely)
            self._reserving = spawn(_hold(request, limits, record, likely, most), keeps_language=True)
            # A request that is stopped now must still give back what this takes.
            return await asyncio.shield(self._reserving)

        outcome = await attempt()
        try:
            async with asyncio.timeout(MAX_WAIT_SECONDS):
                while isinstance(outcome, Full):
                    async with _lines[outcome.tally_id]:
                        waiting_for = outcome
                        while (outcome := await attempt()) == waiting_for:
                            await _some_room()
        except TimeoutError:
            raise BudgetBusy from None


def _most_of(model: Model, size: Size) -> Usage:
    longest = size.max_output_tokens or model.max_output_tokens or LONGEST_ANSWER_TOKENS
    read, written = size.most_tokens, min(longest, LARGEST_WINDOW_TOKENS) * size.answers
    # Writing to a cache for an hour is the dearest kind of input.
    return Usage(read, written, cache_write_tokens=read, special={"cache_write_1h_tokens": read})


def _outcome_of(error: BaseException | None) -> str:
    if isinstance(error, SwitchboardError):
        return error.code
    return (
        "complete" if error is None else SwitchboardError.code if isinstance(error, Exception) else "stopped"
    )


async def beat() -> None:
    if _holding:
        await db.write(budgets.renew, list(_holding))


async def _hold(
    request: UUID, limits: Sequence[Budget], record: UsageRecord, likely: Usage, most: Usage
) -> Reservation | Full:
    outcome = None
    try:
        outcome = await db.write(budgets.reserve, request, limits, record, likely, most)
        return outcome
    finally:
        if not isinstance(outcome, Reservation):
            _holding.discard(request)


async def _settle(reserving: asyncio.Future[Reservation | Full], record: UsageRecord | None) -> None:
    await asyncio.wait([reserving])
    if reserving.exception() or isinstance(reservation := reserving.result(), Full):
        return
    try:
        await db.write_surely(budgets.settle, reservation, record)
    finally:
        _holding.discard(reservation.request)
        for waker in _wakers:
            waker.set()


async def _some_room() -> None:
    _wakers.add(waker := asyncio.Event())
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                await waker.wait()
    finally:
        _wakers.discard(waker)
