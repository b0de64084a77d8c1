"""Restores what an archive holds beside conversations. Whatever the user has here stays as it is."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import ValidationError

from chat.archive.records import FolderRecord, PersonaRecord
from chat.folders import MAX_FOLDERS
from chat.importers.attachments import FindMember
from chat.importers.bundle import READ_ERRORS, unreadable
from chat.importers.errors import Broken, reason_for
from chat.importers.ids import Ids
from chat.importers.report import Report
from chat.importers.values import objects, text
from chat.importers.writer import Writer
from chat.models import Folder, Persona
from chat.models.personas import MAX_PERSONAS, PERSONA_PREFIX
from extensions import portability
from switchboard.accounts.models import User
from switchboard.core import jsonio
from switchboard.core.errors import SwitchboardError


class AccountRestorer:
    def __init__(self, user: User, writer: Writer, report: Report, find: FindMember) -> None:
        self._user, self._writer, self._report, self._find = user, writer, report, find
        self._personas = Ids(user.pk, Persona.objects.filter(user=user).values_list("pk", flat=True))

    def restore(self, source: jsonio.JsonObject) -> None:
        kinds: dict[str, Callable[[Any], None]] = {
            "personas": self._persona,
            "folders": self._folder,
            "extensions": self._extension,
        }
        for kind, restore_one in kinds.items():
            for entry in objects(source.get(kind)):
                try:
                    restore_one(jsonio.clean(entry))
                except READ_ERRORS as error:
                    raise unreadable(error) from None
                except (SwitchboardError, ValidationError) as error:
                    self._report.skip(text(entry.get("name")) or text(entry.get("id")), reason_for(error))

    def _persona(self, entry: jsonio.JsonObject) -> None:
        record = PersonaRecord.model_validate(entry)
        self._check_room(Persona, self._personas.stored(record.id), MAX_PERSONAS)
        # It gets a slug of its own. One taken from a file could claim the chats of someone's deleted persona.
        persona, is_new = Persona.objects.get_or_create(
            pk=self._personas.of(record.id),
            user=self._user,
            defaults=record.model_dump(exclude={"id", "slug"}),
        )
        self._writer.models[PERSONA_PREFIX + record.slug] = persona.model_id
        self._report.others += is_new

    def _folder(self, entry: jsonio.JsonObject) -> None:
        record = FolderRecord.model_validate(entry)
        self._check_room(Folder, self._writer.folders.stored(record.id), MAX_FOLDERS)
        record.model = self._writer.models.get(record.model, record.model)
        folder, is_new = Folder.objects.get_or_create(
            pk=self._writer.folders.of(record.id), user=self._user, defaults=record.model_dump(exclude={"id"})
        )
        self._writer.folders.add(folder.pk)
        self._report.others += is_new

    def _check_room(self, kind: type[Folder | Persona], stored: UUID | None, limit: int) -> None:
        if not stored and kind.objects.filter(user=self._user).count() >= limit:
            raise Broken(_("You have %(count)d of these already, which is the most.") % {"count": limit})

    def _extension(self, entry: jsonio.JsonObject) -> None:
        record = portability.ExtensionRecord.model_validate(entry)
        if record.package and (member := self._find(record.package)):
            with member.open() as package:
                self._report.others += portability.restore_package(self._user, record, package)
        values = self._stored(record.storage, portability.MAX_STORAGE_FILE_BYTES) or b"{}"
        records = self._stored(record.records, portability.MAX_RECORDS_FILE_BYTES)
        self._report.others += portability.restore(self._user, record, values, records)

    def _stored(self, path: str | None, most_bytes: int) -> bytes:
        member = self._find(path) if path else None
        if member and member.size > most_bytes:
            raise Broken(_("It has stored more than an extension may."))
        return member.read() if member else b""
