"""Imports one export for one user, whichever product wrote it."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

from django.utils.translation import gettext as _
from pydantic import ValidationError

from chat.archive.account import MANIFEST
from chat.archive.records import ACCOUNT_FORMAT, ConversationRecord
from chat.importers import chatgpt, claude, librechat, open_webui, switchboard
from chat.importers.account import AccountRestorer
from chat.importers.attachments import FindMember
from chat.importers.bundle import READ_ERRORS, Bundle, Member, open_bundle, unreadable
from chat.importers.errors import Broken, Unreadable, reason_for
from chat.importers.jsonstream import Unparsed, objects_in
from chat.importers.report import Report
from chat.importers.values import fields, items, text
from chat.importers.writer import Writer
from switchboard.accounts.models import User
from switchboard.core.errors import InvalidJson, SwitchboardError
from switchboard.core.jsonio import JsonObject

logger = logging.getLogger(__name__)

# Each has a NAME, `recognises` and `read`.
FORMATS: list[ModuleType] = [switchboard, chatgpt, claude, open_webui, librechat]
# A file that opens with this many things that are no conversation is some other kind of file.
MAX_STRANGERS = 1000


def import_export(user: User, path: Path, name: str, report: Report, on_progress: Callable[[], None]) -> None:
    """Fill in the report. Raises Unreadable if the file, or the rest of it, cannot be read."""
    writer = Writer(user.pk, report)
    try:
        with open_bundle(path, name) as bundle:
            _Run(user, bundle, writer, report, on_progress).read_all()
    finally:
        writer.discard()


class _Run:
    def __init__(
        self, user: User, bundle: Bundle, writer: Writer, report: Report, on_progress: Callable[[], None]
    ) -> None:
        self._user, self._bundle, self._writer = user, bundle, writer
        self._report, self._on_progress = report, on_progress
        self._total_bytes = sum(document.size for document in bundle.documents) or 1
        self._done_bytes = 0

    def read_all(self) -> None:
        documents = self._bundle.documents
        self._read_manifests(documents[0])
        for document in documents:
            try:
                self._read(document)
            except Unreadable as error:
                if len(documents) == 1:
                    self._writer.flush()
                    raise
                self._report.skip(document.name, error.message)
            self._done_bytes += document.size
        self._writer.flush()
        if not self._report.sources:
            raise Unreadable(self._why_nothing_came())
        self._report.progress = 1

    def _why_nothing_came(self) -> str:
        if self._report.problems and self._report.problems[0]["reason"] != _no_messages():
            return _("No conversation in it could be read.")
        self._report.skipped, self._report.problems = 0, []
        return _("It holds no conversation from ChatGPT, Claude, Open WebUI, LibreChat or Switchboard.")

    def _read_manifests(self, document: Member) -> None:
        if (ours := self._first_in(self._bundle.beside(document, MANIFEST))).get("format") == ACCOUNT_FORMAT:
            switchboard.check_version(ours)
            self._report.sources.append(switchboard.NAME)
            find = partial(self._bundle.beside, document)
            AccountRestorer(self._user, self._writer, self._report, find).restore(ours)
        theirs = self._first_in(self._bundle.beside(document, "export_manifest.json"))
        for shard in items(
            fields(fields(theirs.get("logical_files")).get("conversations.json")).get("files")
        ):
            if text(shard) and not self._bundle.beside(document, shard):
                self._report.skip(shard, _("The export lists this file, but does not hold it."))

    def _first_in(self, manifest: Member | None) -> JsonObject:
        if not manifest:
            return {}
        try:
            found = next((each for each, _position in _objects(manifest)), {})
        except Unreadable as error:
            found = Unparsed("", error.message)
        if isinstance(found, Unparsed):
            self._report.skip(manifest.name, found.reason)
            return {}
        return found

    def _read(self, document: Member) -> None:
        # The archive of someone who has no chats.
        if not document.size and self._report.sources == [switchboard.NAME]:
            return
        find, strangers = partial(self._bundle.file, document), 0
        for number, (source, position) in enumerate(_objects(document), 1):
            try:
                self._add(source, find)
                strangers = 0
            except (Broken, InvalidJson, ValidationError) as error:
                unnamed = _("Number %(number)d in %(file)s") % {"number": number, "file": document.name}
                self._report.skip(_title_of(source) or unnamed, reason_for(error))
                if (strangers := strangers + 1) == MAX_STRANGERS:
                    raise Unreadable(
                        _("%(count)d entries in a row are no conversations.") % {"count": MAX_STRANGERS}
                    ) from None
            self._report.progress = min((self._done_bytes + position) / self._total_bytes, 0.99)
            self._on_progress()

    def _add(self, source: JsonObject | Unparsed, find: FindMember) -> None:
        if isinstance(source, Unparsed):
            raise Broken(source.reason)
        if not (kind := next((each for each in FORMATS if each.recognises(source)), None)):
            raise Broken(_no_messages())
        if kind.NAME not in self._report.sources:
            self._report.sources.append(kind.NAME)
        record = _record(kind, source)
        if record.messages or kind is switchboard:
            self._writer.add(record, find)
        else:
            self._report.empty += 1


def _record(kind: ModuleType, source: JsonObject) -> ConversationRecord:
    """These formats have no schema, so a reader may meet what it was not written for."""
    try:
        record: ConversationRecord = kind.read(source)
    except SwitchboardError, ValidationError:
        raise
    except Exception:
        logger.exception("A conversation from %s could not be read", kind.NAME)
        raise Broken(_("It has a form that this server does not know.")) from None
    return record


def _no_messages() -> str:
    return _("It has no list of messages.")


def _objects(document: Member) -> Iterator[tuple[JsonObject | Unparsed, int]]:
    try:
        with document.open() as file:
            for source in objects_in(file):
                yield source, file.tell()
    except READ_ERRORS as error:
        raise unreadable(error) from None


def _title_of(source: JsonObject | Unparsed) -> str:
    if isinstance(source, Unparsed):
        return source.title
    return text(source.get("title")) or text(source.get("name"))
