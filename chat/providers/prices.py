"""What a model costs. List prices are from genai-prices, whose large tables load on first use."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Protocol

from chat.providers import kinds
from chat.providers.types import Usage
from chat.providers.upstream import Model, Rates, Upstream

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class Price(Protocol):
    def of(self, usage: Usage) -> Decimal | None: ...

    def per_million(self) -> dict[str, float] | None: ...


@dataclass(frozen=True, slots=True)
class FlatPrice:
    rates: Rates

    def of(self, usage: Usage) -> Decimal | None:
        if usage.input_tokens is None or usage.output_tokens is None:
            return None
        rates = self.rates
        cached = 0 if rates.cached_input is None else min(usage.cache_read_tokens, usage.input_tokens)
        written = (
            0 if rates.cache_write is None else min(usage.cache_write_tokens, usage.input_tokens - cached)
        )
        fresh = (usage.input_tokens - cached - written) * rates.input + written * (rates.cache_write or 0)
        return (fresh + cached * (rates.cached_input or 0) + usage.output_tokens * rates.output) / 1_000_000

    def per_million(self) -> dict[str, float]:
        return {"input": float(self.rates.input), "output": float(self.rates.output)}


@dataclass(frozen=True, slots=True)
class ListPrice:
    info: ModelInfo

    def of(self, usage: Usage) -> Decimal | None:
        from genai_prices import Usage as Counts

        rates = self.info.get_prices(datetime.now(UTC))
        if usage.input_tokens is None or usage.output_tokens is None or rates.input_mtok is None:
            return None
        plain = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        cached = {
            "cache_read_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        }
        special = {name: number for name, number in usage.special.items() if number}
        # The library refuses details that contradict each other, and the answer still has a price.
        for counts in (plain | cached | special, plain | cached, plain):
            with suppress(ValueError):
                return rates.calc_price(Counts(**counts))["total_price"]
        return None

    def per_million(self) -> dict[str, float] | None:
        """Dollars for a million tokens in and out. Of rates that rise with length, the first."""
        from genai_prices.types import TieredPrices

        rates = self.info.get_prices(datetime.now(UTC))
        if rates.input_mtok is None:
            return None
        sides = {"input": rates.input_mtok, "output": rates.output_mtok or 0}
        return {
            side: float(rate.base if isinstance(rate, TieredPrices) else rate) for side, rate in sides.items()
        }


_found: dict[tuple[str, str, str], ListPrice | None] = {}


def flat_price_for(model: Model) -> FlatPrice | None:
    """An admin's, or the kind's own at this hour."""
    rates = model.rates or kinds.traits_of(model.upstream.kind).rates(model.name)
    return FlatPrice(rates) if rates else None


async def price_for(model: Model) -> Price | None:
    if flat := flat_price_for(model):
        return flat
    if (key := _key(model.upstream, model.name)) in _found:
        return _found[key]
    return await asyncio.to_thread(look_up, model.upstream, model.name)


def listed_for(upstream: Upstream, name: str) -> dict[str, float] | None:
    price = look_up(upstream, name)
    return price.per_million() if price else None


def look_up(upstream: Upstream, name: str) -> ListPrice | None:
    if (key := _key(upstream, name)) not in _found:
        _found[key] = _search(upstream, name)
    return _found[key]


def _key(upstream: Upstream, name: str) -> tuple[str, str, str]:
    return upstream.preset.id, upstream.base_url, name


def _search(upstream: Upstream, name: str) -> ListPrice | None:
    if not (price_list := upstream.preset.price_list):
        return None
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    if not upstream.preset.id:
        try:
            price_list = snapshot.find_provider(None, None, upstream.base_url).id
        except LookupError:
            # An unknown server with a vendor's closed model is reselling it. Open weights run anywhere.
            if "gpt-oss" in name.lower():
                return None
    with suppress(LookupError):
        return ListPrice(snapshot.find_provider_model(name, None, price_list, None)[1])
    return None
