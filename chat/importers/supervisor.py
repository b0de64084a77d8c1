"""The server's part in imports: it keeps a worker running while any wait, and clears up after them."""

import subprocess
import threading
import time
from dataclasses import asdict
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chat.importers import pieces
from chat.importers.report import Report
from chat.models import Import
from switchboard.core import bus, children, config, db
from switchboard.core.jsonio import clean_text

ABANDONED_AFTER = timedelta(days=1)
IDLE_SECONDS = 60
BUSY_SECONDS = 0.5

_lock = threading.Lock()
_worker: subprocess.Popen[bytes] | None = None
_next_look = 0.0
# The users of the imports whose end has yet to be announced.
_followed: dict[UUID, UUID] = {}
_seen_epoch: object = None
_seen_until = timezone.now()


def due() -> QuerySet[Import]:
    """One that is running is due too, if its worker has gone."""
    return Import.objects.filter(status__in=[Import.Status.WAITING, Import.Status.RUNNING])


def ensure_worker() -> None:
    global _worker, _next_look
    with _lock:
        _followed.update(due().values_list("pk", "user"))
        is_busy = _worker is not None and _worker.poll() is None
        if not is_busy and (is_busy := due().exists()):
            # It ends when this pipe closes, and so never outlives the server.
            _worker = subprocess.Popen(children.command_line("run_imports"), stdin=subprocess.PIPE)
        _next_look = time.monotonic() + (BUSY_SECONDS if is_busy else IDLE_SECONDS)


@transaction.atomic
def record_command(user_id: UUID, name: str, report: Report, error: str) -> None:
    """A command has no way onto the bus, so it leaves a report and has the servers look."""
    status = Import.Status.FAILED if error else Import.Status.DONE
    Import.objects.create(
        user_id=user_id, name=clean_text(name), size=0, status=status, report=asdict(report), error=error
    )
    config.changed()


def _follow_commands() -> None:
    global _seen_until
    # No upload is empty.
    for job in Import.objects.filter(size=0, created_at__gt=_seen_until).order_by("created_at"):
        with _lock:
            _followed[job.pk], _seen_until = job.user_id, job.created_at


async def beat() -> None:
    global _seen_epoch
    if _seen_epoch is not config.epoch():
        _seen_epoch = config.epoch()
        await db.read(_follow_commands)
    if _followed or time.monotonic() >= _next_look:
        await db.read(ensure_worker)
        for user_id in await db.read(_users_of_ended):
            await bus.tell_user(user_id, "chat.conversation.imported", {})
        if await db.read(_abandoned().exists):
            await db.write(lambda: _abandoned().delete())
        # Not awaited: the storage may be far away, and the beat has leases to renew.
        db.read(_remove_stray_uploads)


def _users_of_ended() -> set[UUID]:
    with _lock:
        return {_followed.pop(ended) for ended in _followed.keys() - set(due().values_list("pk", flat=True))}


def _abandoned() -> QuerySet[Import]:
    return Import.objects.filter(
        status=Import.Status.UPLOADING, updated_at__lt=timezone.now() - ABANDONED_AFTER
    )


def _remove_stray_uploads() -> None:
    """Such as a piece that arrived just as its import was cancelled."""
    if stored := pieces.stored_imports():
        unfinished = Import.objects.exclude(status__in=[Import.Status.DONE, Import.Status.FAILED])
        for import_id in stored - set(map(str, unfinished.values_list("pk", flat=True))):
            pieces.discard(import_id)
