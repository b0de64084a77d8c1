"""What has been used, added up by day, model, user and API token."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Subquery, Sum, TextField
from django.db.models.expressions import OuterRef
from django.db.models.functions import Cast, Round, Substr
from pydantic import BaseModel, Field

from chat.models import UsageRecord
from switchboard.accounts.models import ApiToken, User

SUMS = {
    "requests": Count("pk"),
    "input": Sum("input_tokens", default=0),
    "output": Sum("output_tokens", default=0),
    "dollars": Round(Sum("cost"), 10),
    "unpriced": Count("pk", filter=Q(cost=None)),
    "estimated": Count("pk", filter=Q(is_estimated=True)),
}
CSV_COLUMNS = {
    **{"day": "day", "username": "user", "token_name": "token", "model": "model", "requests": "requests"},
    **{"input": "input_tokens", "output": "output_tokens", "dollars": "cost"},
    **{"unpriced": "unpriced_requests", "estimated": "estimated_requests"},
}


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


def records_of(user_id: UUID | None, first: date, last: date) -> QuerySet[UsageRecord]:
    start, end = (datetime.combine(day, time(), UTC) for day in (first, last + timedelta(1)))
    records = UsageRecord.objects.filter(created_at__gte=start, created_at__lt=end)
    return records.filter(user=user_id) if user_id else records


def rows_of(records: QuerySet[UsageRecord]) -> QuerySet[Any, Any]:
    """One for each day, user, token and model, with names in place of ids."""
    rows: QuerySet[Any, Any] = (
        _grouped(records)
        .annotate(
            username=Subquery(User.objects.filter(pk=OuterRef("user")).values("username")),
            token_name=Subquery(ApiToken.objects.filter(pk=OuterRef("token")).values("name")),
        )
        .order_by("day", "username", "model")
    )
    return rows


def report_of(user_id: UUID | None, first: date, last: date) -> Report:
    rows = list(_grouped(records_of(user_id, first, last)))
    by = {column: _rows_by(rows, column) for column in ("day", "model", "user", "token")}
    days = [str(first + timedelta(offset)) for offset in range((last - first).days + 1)]
    usernames = {pk: user.username for pk, user in User.objects.in_bulk(list(by["user"])).items()}
    tokens = ApiToken.objects.in_bulk(list(filter(None, by["token"])))
    return Report(
        total=_total("", rows),
        days=[_total(day, by["day"].get(day, ())) for day in days],
        models=_ranked(_total(model, each) for model, each in by["model"].items()),
        # A deleted account has no name.
        users=_ranked(_total(usernames.get(pk, ""), each) for pk, each in by["user"].items()),
        tokens=_ranked(_total(str(token), by["token"][pk]) for pk, token in tokens.items()),
    )


def _grouped(records: QuerySet[UsageRecord]) -> QuerySet[Any, Any]:
    # Not TruncDate, which on SQLite calls Python for every row. Both databases give the time in UTC.
    by_day = records.annotate(day=Substr(Cast("created_at", TextField()), 1, 10))
    return by_day.values("day", "user", "token", "model").annotate(**SUMS)


def _rows_by(rows: Iterable[dict[str, Any]], column: str) -> dict[Any, list[dict[str, Any]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[column]].append(row)
    return grouped


def _total(name: str, rows: Sequence[dict[str, Any]]) -> Total:
    sums = {column: sum(row[column] or 0 for row in rows) for column in SUMS}
    tokens = {"input_tokens": sums.pop("input"), "output_tokens": sums.pop("output")}
    return Total(name=name, cost=float(sums.pop("dollars")), **tokens, **sums)


def _ranked(totals: Iterable[Total]) -> list[Total]:
    return sorted(totals, key=lambda each: (-each.cost, -each.input_tokens - each.output_tokens, each.name))
