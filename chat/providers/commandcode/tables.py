"""Reads the dated tables of tiers, plans, deals and prices."""

import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from chat.providers.upstream import Rates
from switchboard.core.jsonio import JsonObject

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(), parse_float=Decimal)
SATURDAY = 5


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    rank: int
    credits: int


def facts_of(model_name: str) -> JsonObject:
    return dict(_TABLES["models"].get(model_name, {}))


def rank_needed_for(model_name: str) -> int | None:
    rank: int | None = _TABLES["tiers"].get(facts_of(model_name).get("tier"))
    return rank


def plan_named(plan_id: str) -> Plan | None:
    spelled = plan_id.lower().replace("_", "-")
    prefix = max(filter(spelled.startswith, _TABLES["plans"]), key=len, default=None)
    return Plan(**_TABLES["plans"][prefix]) if prefix else None


def deal_on(model_name: str, now: datetime) -> JsonObject:
    deal = _TABLES["deals"].get(model_name, {})
    return {} if "ends" in deal and deal["ends"] <= now else dict(deal)


def is_peak(now: datetime) -> bool:
    now = now.astimezone(UTC)
    return now.weekday() < SATURDAY and any(start <= now.hour < end for start, end in _TABLES["peak_hours"])


def rates_of(model_name: str, now: datetime) -> Rates | None:
    if not (facts := facts_of(model_name)):
        return None
    factor = 2 if facts.get("peak") and is_peak(now) else 1
    price = (facts | deal_on(model_name, now))["price"]
    return Rates(*(Decimal(rate) * factor for rate in price))


def is_free(model_name: str, now: datetime) -> bool:
    if rates := rates_of(model_name, now):
        return not (rates.input or rates.output)
    return model_name.endswith(":free")
