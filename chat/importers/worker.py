"""Works through the uploaded exports, in a process of its own."""

import logging
import time
from contextlib import AbstractContextManager
from dataclasses import asdict

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from chat.importers import pieces
from chat.importers.errors import Unreadable
from chat.importers.report import Report
from chat.importers.run import import_export
from chat.importers.supervisor import due
from chat.models import Import
from switchboard.core.errors import SwitchboardError
from switchboard.core.locks import alone

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.5
# Starting again is safe, since it adds only what is new. But a file may be what killed the worker.
MAX_ATTEMPTS = 3


class Cancelled(Exception):
    pass


def only_importer() -> AbstractContextManager[None]:
    """One import at a time bounds their memory, and keeps two from adding the same chat."""
    return alone("import")


def run_due() -> None:
    with only_importer():
        while job := due().select_related("user").order_by("created_at").first():
            with translation.override(job.language or None):
                _run(job)
            pieces.discard(job.pk)


def _run(job: Import) -> None:
    report, saved_at = Report(), time.monotonic()

    def save(**changes: object) -> bool:
        row = Import.objects.filter(pk=job.pk)
        return bool(row.update(report=asdict(report), updated_at=timezone.now(), **changes))

    def on_progress() -> None:
        nonlocal saved_at
        if time.monotonic() - saved_at > PROGRESS_SECONDS:
            if not save():
                raise Cancelled
            saved_at = time.monotonic()

    try:
        if job.attempts >= MAX_ATTEMPTS:
            report = Report(**job.report)
            raise Unreadable(_("The import was cut off again and again. The server may be short of memory."))
        save(status=Import.Status.RUNNING, attempts=job.attempts + 1)
        with pieces.assembled(job.pk, job.size) as path:
            import_export(job.user, path, job.name, report, on_progress)
    except Cancelled:
        pass
    except SwitchboardError as error:
        save(status=Import.Status.FAILED, error=error.message)
    except Exception:
        # Unless its user was deleted meanwhile.
        if save(status=Import.Status.FAILED, error=SwitchboardError().message):
            logger.exception("Import %s failed", job.pk)
    else:
        save(status=Import.Status.DONE)
