"""Command Code's plans and prices in the list of models, and what its accounts can do."""

import asyncio
import math
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import orjson
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.providers import kinds
from chat.providers.commandcode import tables
from chat.providers.traits import AccountUsage, Hit, Option, Traits
from chat.providers.upstream import Model, Rates, Upstream
from switchboard.core.background import spawn

PRIVATE_ROUTE = Option(
    name="private_route",
    label=gettext_noop("Use the private route"),
    help=gettext_noop(
        "Command Code is reported to ban accounts that use /alpha/generate from other programs, as a "
        "breach of its terms. It is the only route on the Go plan. A refusal is shown, and is final."
    ),
    is_flag=True,
)
ALL_MODELS = Option(
    name="all_models",
    label=gettext_noop("List models above the plan too"),
    help=gettext_noop("Otherwise only those that one of the accounts can use are listed."),
    is_flag=True,
)
SECONDS_BETWEEN_PLAN_CHECKS = 600


class CommandCode(Traits):
    """`accounts` is imported where it is used, since it brings the HTTP client with it."""

    options = (PRIVATE_ROUTE, ALL_MODELS)
    local_key_source = "COMMANDCODE_API_KEY, ~/.commandcode/auth.json"
    signs_in = reports_usage = searches = True

    def __init__(self) -> None:
        # By provider: the keys whose plans were read, and when to read them again.
        self._checked: dict[str, tuple[set[str], float]] = {}
        self._ranks: dict[str, int | None] = {}

    def local_key(self) -> str:
        if key := os.environ.get("COMMANDCODE_API_KEY", "").strip():
            return key
        with suppress(OSError, ValueError, LookupError, TypeError):
            return str(orjson.loads((Path.home() / ".commandcode/auth.json").read_bytes())["apiKey"] or "")
        return ""

    def rates(self, model_name: str) -> Rates | None:
        return tables.rates_of(model_name, timezone.now())

    def notes(self, model: Model) -> list[str]:
        facts, now = tables.facts_of(model.name), timezone.now()
        notes = [_("Free")] if tables.is_free(model.name, now) else []
        if facts:
            notes.append(_("{tier} plan").format(tier=facts["tier"]))
        if deal := tables.deal_on(model.name, now):
            notes.append(_("{percent}% off").format(percent=deal["percent"]))
        if facts.get("peak"):
            notes.append(_("Peak price") if tables.is_peak(now) else _("Off-peak: half price"))
        return notes

    def arranged(self, models: Sequence[Model]) -> Sequence[Model]:
        upstream, now = models[0].upstream, timezone.now()
        if not upstream.options.get(ALL_MODELS.name) and (rank := self._ranks.get(upstream.name)) is not None:
            models = [each for each in models if (tables.rank_needed_for(each.name) or 0) <= rank] or models

        def place(model: Model) -> tuple[bool, float, str]:
            tier = tables.rank_needed_for(model.name)
            is_paid = not tables.is_free(model.name, now)
            return is_paid, math.inf if tier is None else tier, (model.label or model.name).casefold()

        return sorted(models, key=place)

    def beat(self, pool: Sequence[Upstream]) -> None:
        name, held = pool[0].name, {upstream.fingerprint for upstream in pool}
        known, due = self._checked.get(name, (set(), 0))
        if held != known:
            self._ranks.pop(name, None)
        if (held != known or due < time.monotonic()) and all(upstream.key for upstream in pool):
            self._checked[name] = (held, time.monotonic() + SECONDS_BETWEEN_PLAN_CHECKS)
            spawn(self._read_plans(pool, held))

    async def _read_plans(self, pool: Sequence[Upstream], held: set[str]) -> None:
        await kinds.adapter_for(pool[0].kind)
        from chat.providers.commandcode import accounts

        ranks = await asyncio.gather(*map(accounts.highest_rank, pool))
        if self._checked[pool[0].name][0] == held:
            self._ranks[pool[0].name] = None if None in ranks else max(rank or 0 for rank in ranks)

    async def revive(self, pool: Sequence[Upstream]) -> None:
        from chat.providers.commandcode import accounts

        await accounts.revive(pool)

    async def usage_of(self, upstream: Upstream) -> AccountUsage:
        from chat.providers.commandcode import accounts

        return await accounts.usage_of(upstream)

    async def search(self, upstream: Upstream, query: str, count: int) -> list[Hit]:
        from chat.providers.commandcode import accounts

        return await accounts.search(upstream, query, count)

    async def sign_in(self, show: Callable[[str], Awaitable[None]]) -> str:
        from chat.providers.commandcode.sign_in import sign_in

        return await sign_in(show)


TRAITS = CommandCode()
