"""Puts what a chat's files hold in the place of the parts that name them."""

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from chat.files import preparing
from chat.files.extraction import Unreadable
from chat.files.readers import image_type
from chat.models import File
from chat.parts import Attachment, Part, Text
from chat.providers.types import Entry, Image
from switchboard.core import db

# Older images are only named, or a long chat would pass the size that providers allow a request.
MAX_IMAGES = 20


@dataclass(slots=True, kw_only=True)
class FileText(Text):
    """Hooks and providers take it for any other text. What hooks make of it is stored in `attachment`."""

    attachment: Attachment


async def with_files_opened(entries: list[Entry], user_id: UUID, *, has_vision: bool | None) -> list[Entry]:
    """A model without vision can take over a chat with images. Only new ones reach it, to be refused."""
    found = [(entry, part) for entry in entries for part in entry.parts if isinstance(part, Attachment)]
    if not found:
        return entries
    sent = [(entry, part) for entry, part in found if entry.role == "user"]
    images = [
        part for entry, part in sent if part.is_image and (has_vision is not False or entry is entries[-1])
    ]
    wanted = [*images[-MAX_IMAGES:], *(part for _, part in sent if not part.is_image)]
    files = await db.read(File.objects.filter(user=user_id).in_bulk, [part.id for part in wanted])
    opened = {id(part): await _opened(part, files.get(UUID(part.id))) for part in wanted}

    def expanded(part: Part | Image) -> Sequence[Part | Image]:
        if not isinstance(part, Attachment):
            return [part]
        return opened.get(id(part)) or [_text(part, f"[The file {part.name} is not included here.]")]

    return [Entry(entry.role, [each for part in entry.parts for each in expanded(part)]) for entry in entries]


async def _opened(part: Attachment, file: File | None) -> list[Part | Image]:
    try:
        if file and not file.extract:
            file = await asyncio.wrap_future(preparing.prepare(file))
        return await asyncio.to_thread(_read, part, file) if file else []
    except Unreadable, FileNotFoundError:
        # It was imported, or the database was restored without it. The chat must still go on.
        return [_text(part, f"[The file {part.name} could not be read.]")]


def _read(part: Attachment, file: File) -> list[Part | Image]:
    with file.extract.storage.open(file.extract.name) as stored:
        content = stored.read()
    if not part.is_image:
        return [_text(part, f'<file name="{part.name}">\n{content.decode()}\n</file>')]
    url = f"data:{image_type(content)};base64,{base64.b64encode(content).decode()}"
    return [_text(part, f"[Image: {part.name}]"), Image(url)]


def _text(part: Attachment, text: str) -> FileText:
    # Even in an answer, a file's name is no model's work.
    return FileText(text=text, attachment=part, screening=part.screening, round=part.round, is_edited=True)
