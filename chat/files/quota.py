"""Keeps one user from filling the disk that holds everyone's chats."""

import shutil
from uuid import UUID

from django.conf import settings
from django.db.models import Sum
from django.utils.translation import gettext as _

from chat.models import File
from switchboard.core.errors import SwitchboardError

DISK_RESERVE_BYTES = 200 << 20


class NoRoom(SwitchboardError):
    code = "no_room"
    status = 413


def bytes_held_by(user_id: UUID) -> int:
    return int(File.objects.filter(user=user_id).aggregate(held=Sum("size", default=0))["held"])


def check_room(held: int, more: int) -> None:
    if held + more > settings.USER_FILES_GIB * 2**30:
        raise NoRoom(
            _("Your files would take more than %(size)g GiB. Delete some chats that hold files.")
            % {"size": settings.USER_FILES_GIB}
        )
    if more + DISK_RESERVE_BYTES > shutil.disk_usage(settings.DATA_DIR).free:
        raise NoRoom(_("The server's disk has no room for this file."))


def save_if_room(file: File) -> None:
    """For a write, where SQLite lets no other upload come between the count and the row."""
    check_room(bytes_held_by(file.user_id), file.size)
    file.save(force_insert=True)
