"""The vendor's account routes. They are undocumented, so any of them may fail, and any field be missing."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.utils import timezone

from chat.models import KeyState, Setback
from chat.providers import errors, http, keys, resets
from chat.providers.commandcode import tables
from chat.providers.commandcode.refusals import translated
from chat.providers.traits import AccountUsage, Hit, Window
from chat.providers.upstream import Upstream
from switchboard.core.jsonio import JsonObject, clean

# These routes ask which version of their protocol is meant. The User-Agent stays ours.
HEADERS = {"x-command-code-version": "1.64.0", "x-cli-environment": "production"}
SECONDS = 5
SEARCH_SECONDS = 15
MOST_RESULTS = 10
PAYING = ("active", "trialing", "past_due")
WINDOWS = {"fiveHour": "five_hour", "weekly": "weekly"}
SECONDS_BETWEEN_PROBES = 30

_probes: dict[str, tuple[float, asyncio.Task[None]]] = {}


@dataclass(frozen=True, slots=True)
class Account:
    query: str
    name: str
    credits: JsonObject
    subscription: JsonObject

    @property
    def plan(self) -> tables.Plan | None:
        if not self.subscription:
            return tables.plan_named(str(_field(self.credits, "credits", "planId")))
        is_paying = self.subscription.get("status") in PAYING
        return tables.plan_named(str(self.subscription.get("planId"))) if is_paying else None

    @property
    def extra_credits(self) -> float | None:
        amounts = [_number(self.credits, "credits", name) for name in ("purchasedCredits", "freeCredits")]
        return None if amounts == [None, None] else sum(amount or 0 for amount in amounts)


async def check_key(upstream: Upstream) -> None:
    if not upstream.key:
        raise errors.KeyRefused(upstream)
    await _get(upstream, "/alpha/whoami")


async def highest_rank(upstream: Upstream) -> int | None:
    """Of the models that this account may ask. None if it may ask all, or if anything is unknown."""
    with suppress(errors.KeyRefused):
        account = await _account(upstream)
        if account.plan and account.extra_credits is not None and account.extra_credits <= 0:
            return account.plan.rank
    return None


async def usage_of(upstream: Upstream) -> AccountUsage:
    account = await _account(upstream)
    summary = await _get(upstream, f"/alpha/usage/summary{account.query}")
    if not (account.name or account.credits or account.subscription or summary):
        raise errors.ProviderError(upstream)
    return AccountUsage(
        name=account.name,
        plan=account.plan.name if account.plan else None,
        credits_left=_number(account.credits, "credits", "monthlyCredits"),
        credits_a_month=account.plan.credits if account.plan else None,
        extra_credits=account.extra_credits,
        windows=_windows(account.credits),
        requests=_number(summary, "totalCount"),
        input_tokens=_number(summary, "totalTokensIn"),
        output_tokens=_number(summary, "totalTokensOut"),
        cost=_number(summary, "totalCost"),
    )


async def revive(pool: Sequence[Upstream]) -> None:
    """Requests that come together wait for the same probe."""
    probes = []
    for upstream in pool:
        state = keys.state_of(upstream)
        # A limit on one model, with a known end, does not show in the account's windows.
        if not state or state.setback != Setback.RATE_LIMITED or (state.model and state.is_certain):
            continue
        if upstream.fingerprint not in _probes or _probes[upstream.fingerprint][0] < time.monotonic():
            task = asyncio.create_task(_probe(upstream))
            _probes[upstream.fingerprint] = (time.monotonic() + SECONDS_BETWEEN_PROBES, task)
        probes.append(_probes[upstream.fingerprint][1])
    if probes:
        await asyncio.wait(probes)


async def search(upstream: Upstream, query: str, count: int) -> list[Hit]:
    body = {"query": query, "numResults": min(count, MOST_RESULTS)}
    try:
        reply = await http.request(upstream, "/alpha/web-search", body, HEADERS, SEARCH_SECONDS)
        return [
            Hit(**{name: str(each.get(name) or "") for name in ("title", "url", "snippet")})
            for each in clean(await http.json_of(upstream, reply))["results"]
        ]
    except errors.ProviderError as error:
        raise translated(upstream, error) from None
    except LookupError, TypeError, AttributeError:
        raise errors.Unintelligible(upstream) from None


async def _probe(upstream: Upstream) -> None:
    with suppress(errors.KeyRefused):
        windows = _windows((await _account(upstream)).credits)
        ends = [window.resets_at for window in windows if window.is_exceeded]
        if windows and not ends:
            await keys.set_state(upstream.fingerprint, None)
        elif (until := max(filter(None, ends), default=None)) and until > timezone.now():
            state = KeyState(upstream.fingerprint, setback=Setback.RATE_LIMITED, until=until, is_certain=True)
            await keys.set_state(upstream.fingerprint, state)


async def _account(upstream: Upstream) -> Account:
    who = await _get(upstream, "/alpha/whoami")
    query = f"?{urlencode({'orgId': org})}" if (org := _field(who, "org", "id")) else ""
    credits, subscription = await asyncio.gather(
        _get(upstream, f"/alpha/billing/credits{query}"),
        _get(upstream, f"/alpha/billing/subscriptions{query}"),
    )
    name = str(_field(who, "user", "userName") or _field(who, "user", "name") or "")
    data = subscription.get("data")
    return Account(
        query, name.replace(upstream.key, "")[:100], credits, data if isinstance(data, dict) else {}
    )


async def _get(upstream: Upstream, path: str) -> JsonObject:
    """Empty after any failure but a refused key."""
    try:
        async with asyncio.timeout(SECONDS):
            page = await http.json_of(upstream, await http.request(upstream, path, None, HEADERS))
    except TimeoutError:
        return {}
    except errors.ProviderError as error:
        if error.upstream_status == 401:
            raise
        return {}
    return clean(page) if isinstance(page, dict) else {}


def _windows(credits: JsonObject) -> list[Window]:
    return [
        Window(
            name=name,
            used=_number(window, "used"),
            cap=_number(window, "cap"),
            is_exceeded=window.get("exceeded") is True,
            resets_at=_moment(_number(window, "resetAt")),
        )
        for theirs, name in WINDOWS.items()
        if isinstance(window := _field(credits, "windowLimits", theirs), dict)
    ]


def _moment(milliseconds: float | None) -> datetime | None:
    return resets.from_number(milliseconds) if milliseconds and milliseconds > resets.EPOCH else None


def _field(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _number(value: Any, *path: str) -> float | None:
    number = _field(value, *path)
    return number if type(number) in (int, float) else None
