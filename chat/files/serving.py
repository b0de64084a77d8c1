"""Sends stored bytes so that a browser runs none of them."""

import asyncio
from collections.abc import AsyncIterator
from typing import IO

from django.db.models.fields.files import FieldFile
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from chat.files.preparing import prepared
from chat.files.readers import image_type
from chat.models import File
from switchboard.core.errors import NotFound

PIECE_BYTES = 256 << 10
INERT = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


def original_of(file: File) -> StreamingHttpResponse:
    response = _response(file.original, "application/octet-stream")
    response["Content-Disposition"] = content_disposition_header(True, file.name) or "attachment"
    return response


def image_of(file: File) -> StreamingHttpResponse:
    """The only thing served inline, and it is pixels that we have encoded ourselves."""
    if not file.as_part().is_image:
        raise NotFound("image")
    stored = prepared(file).extract
    with _open(stored) as source:
        return _response(stored, image_type(source.read(16)))


def text_of(file: File) -> str:
    if file.as_part().is_image:
        raise NotFound("text in an image")
    with _open(prepared(file).extract) as source:
        return source.read().decode()


def _open(stored: FieldFile) -> IO[bytes]:
    try:
        return stored.storage.open(str(stored))
    except FileNotFoundError:
        raise NotFound("file in the server's data folder") from None


def _response(stored: FieldFile, media_type: str | None) -> StreamingHttpResponse:
    pieces = _pieces(_open(stored))
    return StreamingHttpResponse(pieces, media_type, headers={**INERT, "Content-Length": stored.size})


async def _pieces(source: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django reads all of a FileResponse into memory first."""
    with source:
        while piece := await asyncio.to_thread(source.read, PIECE_BYTES):
            yield piece
