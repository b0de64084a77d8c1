"""Keeps users' files for as long as a message holds them. Someone else's looks like a missing one."""

import mimetypes
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import IO
from uuid import UUID

from django.core.files import File as Content
from django.utils.translation import gettext as _

from chat.files.readers import image_type
from chat.models import File, FileUse, Message
from chat.parts import Attachment
from switchboard.core.errors import Conflict, NotFound, SwitchboardError
from switchboard.core.jsonio import clean_text

MAX_NAME_LENGTH = 255
# Controls, and the marks that make "gpj.exe" read as "exe.jpg".
UNSAFE_IN_NAMES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class FileMissing(SwitchboardError):
    """Not `not_found`, which a sender takes to mean that the conversation is gone."""

    code = "file_missing"
    status = 404


def write_bytes(user_id: UUID, name: str, source: IO[bytes]) -> File:
    """Copy a seekable file, such as a zip's member, a piece at a time. Its contents are not parsed.

    The caller saves the row. A file that `keep_files_of` has not claimed for a message is swept away.
    """
    name = _plain_name(name)
    source.seek(0)
    file = File(user_id=user_id, name=name, media_type=_media_type(name, source.read(16)))
    file.original.save("original", Content(source), save=False)
    file.size = file.original.size
    return file


def keep_files_of(messages: Iterable[Message]) -> None:
    """Call this in the transaction that stores or copies messages."""
    uses = {
        (part.id, message.conversation_id)
        for message in messages
        for part in message.parts
        if isinstance(part, Attachment)
    }
    rows = [FileUse(file_id=UUID(file), conversation_id=conversation) for file, conversation in uses]
    FileUse.objects.bulk_create(rows, ignore_conflicts=True)


def release_files_of(deleted: Message) -> None:
    """Files that no other message holds are unsent uploads again, so the user can still send them."""
    chat = deleted.conversation_id
    others = Message.objects.filter(conversation=chat)
    for part in deleted.parts:
        if isinstance(part, Attachment) and not others.filter(parts__contains=f'"id":"{part.id}"').exists():
            FileUse.objects.filter(file=UUID(part.id), conversation=chat).delete()


def file_for(user_id: UUID, file_id: UUID | str, *, lock: bool = False) -> File:
    files = File.objects.select_for_update() if lock else File.objects.all()
    try:
        return files.get(pk=file_id, user=user_id)
    except File.DoesNotExist:
        raise NotFound("file") from None


def parts_for(user_id: UUID, file_ids: Sequence[UUID]) -> list[Attachment]:
    """Locks the files, so that none is swept before the message that holds it is stored."""
    files = File.objects.select_for_update().filter(user=user_id).in_bulk(file_ids)
    if len(files) < len(set(file_ids)):
        raise FileMissing(_("An attached file is no longer on the server. Remove it, and attach it again."))
    return [files[file_id].as_part() for file_id in dict.fromkeys(file_ids)]


def delete_unsent(user_id: UUID, file_id: UUID) -> None:
    file = file_for(user_id, file_id, lock=True)
    if file.uses.exists():
        raise Conflict(_("A message holds this file. Delete its chat to delete the file."))
    file.delete()


def _plain_name(given: str) -> str:
    name = unicodedata.normalize("NFC", UNSAFE_IN_NAMES.sub("", clean_text(given)))
    name = re.split(r"[/\\]", name)[-1].strip() or "file"
    if len(name) <= MAX_NAME_LENGTH:
        return name
    suffix = PurePosixPath(name).suffix[:16]
    return name[: MAX_NAME_LENGTH - len(suffix)] + suffix


def _media_type(name: str, opening: bytes) -> str:
    if media_type := image_type(opening):
        return media_type
    guess = mimetypes.types_map.get(PurePosixPath(name).suffix.lower())
    return guess if guess and not guess.startswith("image/") else "application/octet-stream"
