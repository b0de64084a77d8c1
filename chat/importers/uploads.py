"""Takes an export a piece at a time, so that no request is large and a lost one can be sent again."""

import shutil
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from chat.files.quota import DISK_RESERVE_BYTES
from chat.importers import pieces
from chat.models import Import
from switchboard.accounts.models import User
from switchboard.core import db
from switchboard.core.errors import Conflict, Invalid, NotFound, TooLarge

MAX_BYTES = 10 << 30
MAX_UNFINISHED = 100
REPORTS_KEPT = 20
# The disk keeps room for the pieces, their whole and what it unpacks to, and for everyone's chats.
DISK_FACTOR = 3


def import_for(user_id: UUID, import_id: UUID) -> Import:
    if found := Import.objects.filter(pk=import_id, user=user_id).first():
        return found
    raise NotFound("import")


def begin(user: User, name: str, size: int) -> Import:
    if size > MAX_BYTES:
        raise TooLarge(_("An export can be at most %(size)d GiB.") % {"size": MAX_BYTES >> 30})
    if size * DISK_FACTOR + DISK_RESERVE_BYTES > shutil.disk_usage(settings.DATA_DIR).free:
        raise TooLarge(_("The server's disk has no room for this export."))
    job = Import(user=user, name=name, size=size, language=translation.get_language() or "")
    db.write_and_wait(_admit, job)
    return job


@transaction.atomic
def _admit(job: Import) -> None:
    own = Import.objects.filter(user=job.user_id)
    ended = own.filter(status__in=[Import.Status.DONE, Import.Status.FAILED])
    own.filter(
        pk__in=list(ended.order_by("-created_at").values_list("pk", flat=True)[REPORTS_KEPT:])
    ).delete()
    # One that the user gave up, by closing the tab, and now brings again.
    own.filter(status=Import.Status.UPLOADING, name=job.name).delete()
    sizes = list(own.exclude(pk__in=ended).values_list("size", flat=True))
    if len(sizes) >= MAX_UNFINISHED or sum(sizes) + job.size > MAX_BYTES:
        raise Conflict(_("Wait for your other imports to end, or cancel one."))
    job.save(force_insert=True)


def receive(job: Import, offset: int, piece: bytes) -> Import:
    """A piece that has come before changes nothing."""
    end = offset + len(piece)
    if offset > job.received or end > job.size:
        raise Invalid(
            _("The next piece starts at byte %(received)d, and the last ends at %(size)d.")
            % {"received": job.received, "size": job.size}
        )
    if job.status == Import.Status.UPLOADING and end > job.received:
        pieces.store(job.pk, offset, piece)
        status = Import.Status.WAITING if end == job.size else Import.Status.UPLOADING
        behind = Import.objects.filter(pk=job.pk, received__lt=end)
        db.write_and_wait(behind.update, received=end, status=status, updated_at=timezone.now())
    return import_for(job.user_id, job.pk)
