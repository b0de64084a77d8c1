"""Deletes the uploads that were never sent."""

import time
from datetime import timedelta

from django.utils import timezone

from chat.models import File
from switchboard.core import db
from switchboard.core.background import spawn

# A draft's files wait this long.
UNSENT_FOR = timedelta(days=7)
EVERY_SECONDS = 3600
# Other writes get their turn between batches.
BATCH = 100

_due_at = 0.0


async def beat() -> None:
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + EVERY_SECONDS
        spawn(sweep())


async def sweep() -> None:
    unsent = File.objects.filter(uses=None, created_at__lt=timezone.now() - UNSENT_FOR)
    while ids := await db.read(lambda: list(unsent.values_list("pk", flat=True)[:BATCH])):
        await db.write(unsent.filter(pk__in=ids).delete)
