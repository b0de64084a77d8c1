"""What has been used, added up by day, model, user and API token."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Sum, When
from pydantic import BaseModel, Field

from chat.models import UsageDay
from switchboard.accounts.models import ApiToken, User

AMOUNTS = ["requests", "input_tokens", "output_tokens", "cost", "unpriced", "estimated"]
CSV_COLUMNS = {
    **{"day": "day", "username": "user", "token_name": "token", "model": "model", "requests": "requests"},
    **{"input_tokens": "input_tokens", "output_tokens": "output_tokens", "known_cost": "cost"},
    **{"unpriced": "unpriced_requests", "estimated": "estimated_requests"},
}

# In the order of AMOUNTS.
Amounts = Sequence[Any]


class Total(BaseModel):
    name: str = ""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = Field(0, description="In US dollars, without the unpriced requests.")
    unpriced: int = 0
    estimated: int = Field(0, description="Requests whose tokens were estimated from their text.")


class Report(BaseModel):
    total: Total
    days: list[Total]
    models: list[Total]
    users: list[Total]
    tokens: list[Total]


def rows_of(user_id: UUID | None, first: date, last: date) -> QuerySet[Any, Any]:
    """One for each day, user, token and model, with names in place of ids."""
    named = _days_of(user_id, first, last).annotate(
        username=Subquery(User.objects.filter(pk=OuterRef("user_id")).values("username")),
        token_name=Subquery(ApiToken.objects.filter(pk=OuterRef("token_id")).values("name")),
        known_cost=Case(When(unpriced__lt=F("requests"), then="cost")),
    )
    return named.order_by("day", "username", "model")


def report_of(user_id: UUID | None, first: date, last: date) -> Report:
    rows = _days_of(user_id, first, last)
    by_day, by_model = _sums_by(rows, "day", "model")
    by_user, by_token = _sums_by(rows, "user_id", "token_id")
    days = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    usernames = dict(User.objects.filter(pk__in=rows.values("user_id")).values_list("pk", "username"))
    tokens = ApiToken.objects.in_bulk(list(by_token))
    return Report(
        total=_total("", [amounts for each in by_day.values() for amounts in each]),
        days=[_total(str(day), by_day.get(day, ())) for day in days],
        models=_ranked(_total(model, each) for model, each in by_model.items()),
        # A deleted account has no name.
        users=_ranked(_total(usernames.get(pk, ""), each) for pk, each in by_user.items()),
        tokens=_ranked(_total(str(token), by_token[pk]) for pk, token in tokens.items()),
    )


def _days_of(user_id: UUID | None, first: date, last: date) -> QuerySet[UsageDay]:
    days = UsageDay.objects.filter(day__range=(first, last))
    return days.filter(user_id=user_id) if user_id else days


def _sums_by(rows: QuerySet[UsageDay], *columns: str) -> list[dict[Any, list[Amounts]]]:
    """For each column, the sums that fall under each of its values. One query serves them all."""
    groupings: list[dict[Any, list[Amounts]]] = [defaultdict(list) for _ in columns]
    for row in rows.values_list(*columns).annotate(*(Sum(amount) for amount in AMOUNTS)):
        for grouping, value in zip(groupings, row, strict=False):
            grouping[value].append(row[len(columns) :])
    return groupings


def _total(name: str, rows: Sequence[Amounts]) -> Total:
    sums = dict(zip(AMOUNTS, map(sum, zip(*rows, strict=True)), strict=False))
    return Total(name=name, cost=round(float(sums.pop("cost", 0)), 10), **sums)


def _ranked(totals: Iterable[Total]) -> list[Total]:
    return sorted(totals, key=lambda each: (-each.cost, -each.input_tokens - each.output_tokens, each.name))
