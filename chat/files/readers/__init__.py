"""Parses files that nobody has checked. It runs in a process of its own, without Django."""

import re

# Fits a hook's frame in any script.
MAX_CHARACTERS = 2_000_000
MAX_UNPACKED_BYTES = 500 << 20
MAX_PIXELS = 120_000_000
MEMORY_BYTES = 1536 << 20
SECONDS = 30

IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
}


class Refused(Exception):
    """Its argument is a key of `chat.files.extraction.CAUSES`, which words it."""


def image_type(opening: bytes) -> str | None:
    matches = (name for name, start in IMAGE_SIGNATURES.items() if re.match(start, opening, re.DOTALL))
    return next(matches, None)
