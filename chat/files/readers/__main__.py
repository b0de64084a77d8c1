"""Reads the file on standard input, and writes a line of JSON about it, then its text or image."""

import json
import os
import re
import resource
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from chat.files.readers import MAX_CHARACTERS, MEMORY_BYTES, SECONDS, Refused, documents, image_type


def _confine() -> None:
    os.nice(10)
    limits = {
        resource.RLIMIT_AS: MEMORY_BYTES,
        # The server's own timeout comes first. This one ends a process that has outlived the server.
        resource.RLIMIT_CPU: 2 * SECONDS,
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: 0,
    }
    for kind, limit in limits.items():
        # macOS refuses RLIMIT_AS, and anywhere a limit may be lower already.
        with suppress(ValueError):
            resource.setrlimit(kind, (limit, limit))


def _read(source: BinaryIO) -> tuple[dict[str, Any], bytes]:
    source.seek(0)
    opening = source.read(1024)
    source.seek(0)
    if image_type(opening):
        from chat.files.readers import images

        content, (width, height) = images.sized_down(source)
        return {"width": width, "height": height}, content
    if re.match(rb"....ftyp(hei|hev|mif1)", opening, re.DOTALL):
        raise Refused("heic")
    text, scanned_pages = documents.read(source, opening)
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if not text.strip():
        raise Refused("empty")
    if len(text) > MAX_CHARACTERS:
        raise Refused("too_long")
    return {"scanned_pages": scanned_pages}, text.encode(errors="replace")


def main() -> None:
    _confine()
    content = b""
    try:
        about, content = _read(sys.stdin.buffer)
    except Refused as refusal:
        about = {"cause": refusal.args[0]}
    except MemoryError:
        about = {"cause": "memory"}
    except ImportError:
        # The installation's fault, and not the file's.
        raise
    except Exception:  # noqa: BLE001 (each parser has its own ways to fail)
        about = {"cause": "damaged"}
    sys.stdout.buffer.write(json.dumps(about).encode() + b"\n" + content)


main()
