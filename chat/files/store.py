"""Keeps users' files for as long as a message holds them. Someone else's looks like a missing one."""

import mimetypes
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO
from uuid import UUID

from django.core.files import File as Content

from chat.models import File, FileUse, Message
from chat.parts import Attachment
from switchboard.core.errors import NotFound
from switchboard.core.jsonio import clean_text

MAX_NAME_LENGTH = 255
IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
}
# Controls, and the marks that make "gpj.exe" read as "exe.jpg".
UNSAFE_IN_NAMES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def store_file(user_id: UUID, name: str, source: IO[bytes]) -> File:
    """Copy a seekable file, such as a zip's member, a piece at a time. Its contents are not parsed.

    Put `file.as_part()` in a message, and pass that to `keep_files_of` once it is stored.
    A file that no message has claimed is swept away.
    """
    file = write_bytes(user_id, name, source)
    file.save(force_insert=True)
    return file


def write_bytes(user_id: UUID, name: str, source: IO[bytes]) -> File:
    """The slow half of `store_file`, which needs no database. The caller saves the row."""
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


def file_for(user_id: UUID, file_id: UUID | str) -> File:
    try:
        return File.objects.get(pk=file_id, user=user_id)
    except File.DoesNotExist:
        raise NotFound("file") from None


def _plain_name(given: str) -> str:
    name = unicodedata.normalize("NFC", UNSAFE_IN_NAMES.sub("", clean_text(given)))
    name = re.split(r"[/\\]", name)[-1].strip() or "file"
    if len(name) <= MAX_NAME_LENGTH:
        return name
    suffix = PurePosixPath(name).suffix[:16]
    return name[: MAX_NAME_LENGTH - len(suffix)] + suffix


def _media_type(name: str, opening: bytes) -> str:
    for media_type, signature in IMAGE_SIGNATURES.items():
        if re.match(signature, opening, re.DOTALL):
            return media_type
    guess = mimetypes.types_map.get(PurePosixPath(name).suffix.lower())
    return guess if guess and not guess.startswith("image/") else "application/octet-stream"
