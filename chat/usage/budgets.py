"""The writes that keep budgets. Each runs in the executor's transaction, with its tallies locked.

A request is admitted while what is spent and held is under the limit. It then holds the most that it
could cost, so only the last one admitted can take the total past the limit.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.contrib.auth.models import Group
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from chat.models import Budget, Hold, Tally, Unit, UsageDay, UsageRecord
from chat.providers.types import Usage
from chat.usage.errors import BudgetSpent
from switchboard.accounts.models import User

HOLD_LEASE = timedelta(seconds=15)


@dataclass(frozen=True, slots=True)
class Reservation:
    """The likely input is charged and recorded at once, so that it counts even if the process dies."""

    request: UUID
    record_id: int
    tally_ids: Sequence[int]
    charged: Usage


@dataclass(frozen=True, slots=True)
class Full:
    """There is room, but running requests hold it."""

    tally_id: int


def applying_to(user_id: UUID) -> Q:
    everyones = Q(user=None, group=None, token=None)
    return everyones | Q(user=user_id) | Q(group__in=Group.objects.filter(user=user_id))


def budgets_of(caller: tuple[UUID, UUID | None]) -> list[Budget]:
    user_id, token_id = caller
    applies = applying_to(user_id) | (Q(token=token_id) if token_id else Q())
    return list(Budget.objects.filter(applies).select_related("group").order_by("pk"))


def reserve(
    request: UUID, budgets: Sequence[Budget], record: UsageRecord, likely: Usage, most: Usage
) -> Reservation | Full:
    now = timezone.now()
    present = set(Budget.objects.filter(pk__in=[each.pk for each in budgets]).values_list("pk", flat=True))
    tallies = [_locked_tally(each, record.user_id, now.date()) for each in budgets if each.pk in present]
    # A model that costs nothing needs nothing of a budget in money.
    needed = [tally for tally in tallies if amount_of(most, tally.budget.unit)]
    for tally in needed:
        if tally.spent - _advances(tally, now) >= tally.budget.limit:
            raise BudgetSpent(tally.budget, tally.budget.period_of(now.date())[1])
    for tally in needed:
        held = tally.holds.filter(expires_at__gt=now).aggregate(total=Sum("amount"))["total"] or 0
        if tally.spent + held >= tally.budget.limit:
            return Full(tally.pk)
    for tally in tallies:
        unit = tally.budget.unit
        advance = amount_of(likely, unit)
        Tally.objects.filter(pk=tally.pk).update(spent=tally.spent + advance)
        tally.holds.create(
            request=request,
            advance=advance,
            amount=amount_of(most, unit) - advance,
            expires_at=now + HOLD_LEASE,
        )
    (saved,) = UsageRecord.objects.bulk_create([_unsaved(record)])
    return Reservation(request, saved.pk, [tally.pk for tally in tallies], likely)


def settle(reservation: Reservation, record: UsageRecord | None) -> None:
    """Put what was really used in place of the estimate. Without a record, nothing was."""
    used = Usage(record.input_tokens, record.output_tokens, record.cost) if record else Usage()
    tallies = Tally.objects.filter(pk__in=reservation.tally_ids).select_related("budget").order_by("budget")
    # Its holds are gone if this has been done before.
    for tally in tallies.filter(holds__request=reservation.request).select_for_update(of=["self"]):
        unit = tally.budget.unit
        change = amount_of(used, unit) - amount_of(reservation.charged, unit)
        Tally.objects.filter(pk=tally.pk).update(spent=tally.spent + change)
    Hold.objects.filter(request=reservation.request).delete()
    if record:
        record.pk = reservation.record_id
        record.save()
    else:
        UsageRecord.objects.filter(pk=reservation.record_id).delete()


def renew(requests: Collection[UUID]) -> None:
    now = timezone.now()
    Hold.objects.filter(request__in=requests).update(expires_at=now + HOLD_LEASE)
    Hold.objects.filter(expires_at__lt=now - timedelta(hours=1)).delete()


def spent_of(budget: Budget, user_id: UUID | None) -> Decimal:
    """In this period. A budget for each person needs the user."""
    first_day, _ = budget.period_of(timezone.now().date())
    tally = _tallies(budget, user_id, first_day).first()
    return tally.spent if tally else _recorded(budget, user_id, first_day)


def amount_of(usage: Usage, unit: str) -> Decimal:
    if unit == Unit.MONEY:
        return usage.cost or Decimal(0)
    return Decimal((usage.input_tokens or 0) + (usage.output_tokens or 0))


def _advances(tally: Tally, now: datetime) -> Decimal:
    """The part of what is spent that is only an estimate so far, and may yet be given back."""
    return tally.holds.filter(expires_at__gt=now).aggregate(total=Sum("advance"))["total"] or Decimal(0)


def _unsaved(record: UsageRecord) -> UsageRecord:
    """A write may run again after a rollback."""
    record.pk = None
    return record


def _tallies(budget: Budget, user_id: UUID | None, first_day: date) -> QuerySet[Tally]:
    return Tally.objects.filter(budget=budget, person=_person(budget, user_id), first_day=first_day)


def _person(budget: Budget, user_id: UUID | None) -> str:
    return str(user_id) if budget.is_per_person else ""


def _locked_tally(budget: Budget, user_id: UUID, today: date) -> Tally:
    first_day, _ = budget.period_of(today)
    if_new: dict[str, Any] = {"spent": lambda: _recorded(budget, user_id, first_day)}
    tally, _ = Tally.objects.select_for_update().get_or_create(
        if_new, budget=budget, person=_person(budget, user_id), first_day=first_day
    )
    tally.budget = budget
    return tally


def _recorded(budget: Budget, user_id: UUID | None, first_day: date) -> Decimal:
    """A budget that is made in the middle of a period counts all of it."""
    days = UsageDay.objects.filter(day__gte=first_day)
    if budget.token_id:
        days = days.filter(token_id=budget.token_id)
    elif person := budget.user_id or (user_id if budget.is_per_person else None):
        days = days.filter(user_id=person)
    elif budget.group_id:
        days = days.filter(user_id__in=User.objects.filter(groups=budget.group_id).values("pk"))
    sums = days.aggregate(Sum("input_tokens"), Sum("output_tokens"), Sum("cost"))
    return amount_of(Usage(*sums.values()), budget.unit)
