"""Writes all of a user's data as one ZIP, to a file that need not be seekable."""

import shutil
import zipfile
from typing import IO

import orjson
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel

from chat.archive.conversations import conversation_as_lines, is_stored, path_of
from chat.archive.records import ACCOUNT_FORMAT, VERSION, FolderRecord, PersonaRecord, columns_of
from chat.models import Conversation, File, Folder, Persona, UsageRecord
from extensions import portability
from switchboard.accounts.models import User
from switchboard.core import jsonio

MANIFEST = "switchboard.json"
USAGE_COLUMNS = ["created_at", "model", "input_tokens", "output_tokens", "cost"]


def write_archive(user: User, output: IO[bytes]) -> None:
    """If this fails, what it has written is no ZIP, rather than one that lacks something."""
    archive = zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED)
    try:
        _write_members(user, archive)
    except BaseException:
        # Otherwise collecting it would write the ZIP's index.
        archive.fp = None
        raise
    archive.close()


def _write_members(user: User, archive: zipfile.ZipFile) -> None:
    extensions = []
    for record, members in portability.exported(user):
        extensions.append(record.model_dump())
        for path, content in members.items():
            archive.writestr(path, content)
    manifest = {
        "format": ACCOUNT_FORMAT,
        "version": VERSION,
        "exported_at": timezone.now(),
        "username": user.username,
        "folders": _rows(Folder.objects.filter(user=user), FolderRecord),
        "personas": _rows(Persona.objects.filter(user=user), PersonaRecord),
        "extensions": extensions,
    }
    archive.writestr(MANIFEST, orjson.dumps(manifest, option=orjson.OPT_UTC_Z | orjson.OPT_INDENT_2))
    conversations = Conversation.objects.filter(user=user, is_temporary=False)
    with _member(archive, "conversations.jsonl") as member:
        for conversation in conversations.order_by("created_at").iterator(100):
            for line in conversation_as_lines(conversation):
                member.write(line.encode())
    for file in File.objects.filter(uses__conversation__in=conversations).distinct().iterator(100):
        if is_stored(file):
            with file.original.open() as original, _member(archive, path_of(file)) as member:
                shutil.copyfileobj(original, member)
    with _member(archive, "usage.jsonl") as member:
        for row in (
            UsageRecord.objects.filter(user=user).order_by("created_at").values(*USAGE_COLUMNS).iterator()
        ):
            cost = None if row["cost"] is None else f"{row['cost']:f}"
            member.write(f"{jsonio.dumps({**row, 'cost': cost})}\n".encode())


def _rows(rows: QuerySet[Folder] | QuerySet[Persona], record: type[BaseModel]) -> list[jsonio.JsonObject]:
    return list(rows.order_by("created_at").values(*columns_of(record)))


def _member(archive: zipfile.ZipFile, path: str) -> IO[bytes]:
    entry = zipfile.ZipInfo(path, timezone.now().timetuple()[:6])
    # Most files are compressed already.
    entry.compress_type = zipfile.ZIP_STORED if path.startswith("files/") else zipfile.ZIP_DEFLATED
    return archive.open(entry, "w", force_zip64=True)
