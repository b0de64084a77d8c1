"""What a model can be given of a file. The parsing happens in another process, within limits."""

import json
import logging
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.utils.translation import gettext_lazy as _

from chat.files import readers
from switchboard.core.errors import SwitchboardError

logger = logging.getLogger(__name__)

CAUSES = {
    "scanned": _(
        "This PDF is a scan: its pages are pictures, with no text. "
        "Run it through OCR, or attach the pages as images."
    ),
    "encrypted": _("This file is protected by a password. Save a copy without one, and attach that."),
    "unknown": _(
        "This file's format is not supported. Attach an image, a PDF, a Word document, a spreadsheet or text."
    ),
    "old_word": _("This is Word's old .doc format. Save it as .docx or PDF, and attach that."),
    "heic": _("This is a HEIC image. Save it as JPEG or PNG, and attach that."),
    "empty": _("This file has no text in it."),
    "damaged": _("This file is damaged or incomplete, and cannot be opened."),
    "too_long": _("This file holds more than %(characters)s characters. Attach a part of it."),
    "too_many_pixels": _("This image has more than %(megapixels)s megapixels. Attach a smaller one."),
    "unpacks_too_large": _("This file unpacks to more than %(unpacked)s MiB. Attach a part of it."),
    "memory": _("Reading this file takes more memory than is allowed. Attach a part of it."),
    "time": _("Reading this file takes more than %(seconds)s seconds. Attach a part of it."),
}
LIMITS = {
    "characters": f"{readers.MAX_CHARACTERS:,}",
    "megapixels": readers.MAX_PIXELS // 10**6,
    "unpacked": readers.MAX_UNPACKED_BYTES >> 20,
    "seconds": readers.SECONDS,
}


class Unreadable(SwitchboardError):
    code = "unreadable_file"
    status = 422

    def __init__(self, cause: str) -> None:
        self.cause = cause

    @property
    def message(self) -> str:  # type: ignore[override]
        """Worded when it is read, since the thread that raises it does not know the user's language."""
        return str(CAUSES[self.cause]) % LIMITS


@dataclass(frozen=True, slots=True)
class Extract:
    # Text in UTF-8, or a PNG or JPEG if there is a width.
    content: bytes
    width: int | None = None
    height: int | None = None
    # The pages of a PDF that are pictures, and so missing from its text.
    scanned_pages: int = 0


def extract(source: IO[bytes], seconds: float = readers.SECONDS) -> Extract:
    """Blocks until the file is read. The source must be a real file, with a descriptor."""
    try:
        finished = subprocess.run(
            [sys.executable, "-B", "-P", "-m", readers.__name__],
            stdin=source,
            capture_output=True,
            timeout=seconds,
            # None of the server's secrets, and just its packages.
            env={"PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)},
            cwd="/",
        )
    except subprocess.TimeoutExpired:
        raise Unreadable("time") from None
    if finished.returncode < 0:
        # Native parsers abort when they are refused memory.
        raise Unreadable("memory" if b"memory" in finished.stderr else "damaged")
    if finished.returncode:
        logger.error("The file reader failed: %s", finished.stderr.decode(errors="replace"))
        raise SwitchboardError
    line, _newline, content = finished.stdout.partition(b"\n")
    about = json.loads(line)
    if "cause" in about:
        raise Unreadable(about["cause"])
    return Extract(content, **about)
