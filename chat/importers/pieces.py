"""An upload's pieces wait in the file storage, since any host may take one, and any run the import."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from chat.importers.errors import Unreadable
from chat.models import Import

FOLDER = "imports"


def store(import_id: UUID, offset: int, piece: bytes) -> None:
    default_storage.save(f"{FOLDER}/{import_id}.{offset:012}.piece", ContentFile(piece))


@contextmanager
def assembled(import_id: UUID, size: int) -> Iterator[Path]:
    """Pieces that were sent twice overlap, and are the same where they do. One import runs at a time."""
    # A fixed name, so that what a killed worker left is written over.
    path = settings.DATA_DIR / "import.whole"
    with ExitStack() as stack:
        stack.callback(path.unlink, missing_ok=True)
        whole = stack.enter_context(path.open("wb"))
        end = 0
        for name in sorted(_names(str(import_id))):
            if (offset := int(name.split(".")[1][:12])) > end:
                break
            whole.seek(offset)
            with default_storage.open(f"{FOLDER}/{name}") as piece:
                shutil.copyfileobj(piece, whole)
            end = max(end, whole.tell())
        if end != size:
            raise Unreadable(_("Part of the upload is no longer on the server. Upload it again."))
        whole.flush()
        yield path


def stored_imports() -> set[str]:
    return {name.partition(".")[0] for name in _names("")}


def discard(import_id: UUID | str) -> None:
    for name in _names(str(import_id)):
        default_storage.delete(f"{FOLDER}/{name}")


def _names(prefix: str) -> list[str]:
    try:
        return [name for name in default_storage.listdir(FOLDER)[1] if name.startswith(prefix)]
    except FileNotFoundError:
        return []


@receiver(post_delete, sender=Import)
def _discard_with_its_import(instance: Import, **_: Any) -> None:
    transaction.on_commit(partial(discard, instance.pk), robust=True)
