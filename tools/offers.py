"""Which open socket can run which browser tool. Stored, so that a turn in any process can tell."""

import time
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from switchboard.core import bus, db
from tools.models import Offer

# A release's id and a tool's name.
ToolKey = tuple[str, str]

LIFETIME = timedelta(seconds=45)
RENEW_SECONDS = 15

_renewed_at = 0.0


def store(user_id: UUID, connection: str, tools: Collection[ToolKey]) -> None:
    now = timezone.now()
    offer = Offer(connection=connection, user_id=user_id, process=bus.PROCESS_ID, tools=list(tools))
    offer.offered_at, offer.expires_at = now, now + LIFETIME
    offer.save()


def withdraw(connection: str) -> None:
    Offer.objects.filter(pk=connection).delete()


def withdraw_all() -> None:
    Offer.objects.all().delete()


def live(user_id: UUID) -> dict[str, set[ToolKey]]:
    """What each of the user's connections offers, the latest offer first."""
    offers = Offer.objects.filter(user=user_id, expires_at__gt=timezone.now()).order_by("-offered_at")
    return {
        connection: {(release, name) for release, name in tools}
        for connection, tools in offers.values_list("connection", "tools")
    }


async def beat() -> None:
    global _renewed_at
    # The wall clock, like the offers' own, so that they are renewed as soon as a laptop wakes.
    if abs(time.time() - _renewed_at) > RENEW_SECONDS:
        await db.write(_renew)
        _renewed_at = time.time()


def _renew() -> None:
    now = timezone.now()
    Offer.objects.filter(process=bus.PROCESS_ID).update(expires_at=now + LIFETIME)
    # Long after they lapse, since a process that has only stalled will renew its own.
    Offer.objects.filter(expires_at__lt=now - timedelta(days=1)).delete()
