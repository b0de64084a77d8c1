"""Deletes what has outlived its period, a short write at a time."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from chat import trash
from chat.models import Conversation, File, Retention, Tally, UsageRecord
from extensions.models import Fault
from switchboard.core import db
from switchboard.core.background import spawn
from tools import ledger
from tools.models import Call
from tools.protocol import CallStatus

EVERY_SECONDS = 3600
BATCH = 200
# A draft's files wait this long.
UNSENT_DAYS = 7

_due_at = 0.0


async def beat() -> None:
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + EVERY_SECONDS
        spawn(sweep())


async def sweep() -> None:
    periods = await db.read(Retention.objects.first) or Retention()
    if periods.chat_days:
        idle = Conversation.objects.filter(updated_at__lt=_ago(periods.chat_days))
        while ids := await db.read(_some_of, idle):
            await db.write(idle.filter(pk__in=ids).update, deleted_at=timezone.now() - trash.KEPT_FOR)
            # At once, since every search reads the whole trash.
            await trash.empty()
    while ids := await db.read(_some_of, ledger.stranded()):
        await db.write(ledger.abandon, ids)
    for expired in _expired(periods):
        while ids := await db.read(_some_of, expired):
            await db.write(expired.filter(pk__in=ids).delete)


def _expired(periods: Retention) -> Iterator[QuerySet[Any]]:
    yield Session.objects.filter(expire_date__lt=timezone.now())
    yield File.objects.filter(uses=None, created_at__lt=_ago(UNSENT_DAYS))
    yield Tally.objects.filter(first_day__lt=_ago(62).date())
    if periods.usage_days:
        yield UsageRecord.objects.filter(created_at__lt=_ago(periods.usage_days))
    if periods.audit_days:
        # A call that still awaits approval needs its row.
        yield Call.objects.filter(created_at__lt=_ago(periods.audit_days), status=CallStatus.DONE)
        yield Fault.objects.filter(created_at__lt=_ago(periods.audit_days))


def _some_of(rows: QuerySet[Any]) -> list[Any]:
    return list(rows.values_list("pk", flat=True)[:BATCH])


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days)
