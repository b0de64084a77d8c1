"""Stores the files that imported messages hold, or says in the message that the export lacks one."""

import base64
import io
from collections.abc import Callable
from typing import IO
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from chat.archive.records import FileRecord
from chat.files import quota
from chat.files.store import write_bytes
from chat.importers.bundle import READ_ERRORS, Member
from chat.importers.ids import Ids
from chat.importers.report import Report
from chat.models import File
from chat.parts import Attachment, Text

FindMember = Callable[[str], Member | None]


def note_for(part: Attachment) -> Text:
    return Text(text=f"[Not in the export: {part.name}]", round=part.round)


class Attachments:
    def __init__(self, user_id: UUID, report: Report) -> None:
        self._user_id, self._report = user_id, report
        self._ids = Ids(user_id, File.objects.filter(user=user_id).values_list("pk", flat=True).iterator())
        # Their bytes are stored. Their rows wait for the transaction that stores their messages.
        self._unsaved: dict[UUID, File] = {}
        self._held = quota.bytes_held_by(user_id)

    def is_stored(self, record: FileRecord) -> bool:
        return bool(self._ids.stored(record.id))

    def file_for(self, record: FileRecord, find: FindMember) -> File | None:
        own_id = self._ids.of(record.id)
        if self.is_stored(record):
            file = self._unsaved.get(own_id) or File.objects.filter(pk=own_id, user=self._user_id).first()
            if file:
                return file
        try:
            if not (source := self._open(record, find)):
                return None
            with source:
                file = write_bytes(self._user_id, record.name, source)
        except quota.NoRoom as error:
            self._report.skip(record.name, error.message)
            return None
        except (*READ_ERRORS, ValueError) as error:
            self._report.skip(record.name, _("It cannot be read: %(cause)s.") % {"cause": error})
            return None
        file.pk, file.created_at = own_id, record.created_at or file.created_at
        self._ids.add(own_id)
        self._held += file.size
        self._unsaved[own_id] = file
        return file

    def unsaved(self, file_ids: set[UUID]) -> list[File]:
        return [self._unsaved[each] for each in file_ids & self._unsaved.keys()]

    def saved(self, files: list[File]) -> None:
        self._report.files += sum(bool(self._unsaved.pop(file.pk, None)) for file in files)

    def discard_unsaved(self) -> None:
        while self._unsaved:
            self._unsaved.popitem()[1].delete_bytes()

    def _open(self, record: FileRecord, find: FindMember) -> IO[bytes] | None:
        if record.content is not None:
            content = base64.b64decode(record.content)
            quota.check_room(self._held, len(content))
            return io.BytesIO(content)
        if not (member := find(record.path) if record.path else None):
            return None
        if member.size > (limit := settings.UPLOAD_LIMITS["/api/v1/files"]):
            self._report.skip(record.name, _("It is larger than %(size)d MiB.") % {"size": limit >> 20})
            return None
        quota.check_room(self._held, member.size)
        return member.open()
