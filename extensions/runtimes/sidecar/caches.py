"""The folder in which a command keeps what it can make again. A user's part goes with that user."""

import asyncio
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from extensions.models import Extension
from switchboard.accounts.models import User
from switchboard.core import db
from switchboard.core.background import spawn

SWEEP_SECONDS = 3600

_due_at = 0.0


def _root() -> Path:
    return Path(settings.DATA_DIR) / "sidecars"


def folder_of(slug: str) -> Path:
    folder = _root() / slug
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def user_deleted(instance: User, **_: Any) -> None:
    transaction.on_commit(partial(_remove, list(_root().glob(f"*/users/{instance.pk}"))))


def extension_deleted(instance: Extension, **_: Any) -> None:
    if not instance.owner_id:
        transaction.on_commit(partial(_remove, [_root() / instance.slug]))


def beat() -> None:
    global _due_at
    if time.monotonic() >= _due_at:
        _due_at = time.monotonic() + SWEEP_SECONDS
        spawn(_sweep())


async def _sweep() -> None:
    """For what was deleted on another host, or while a sidecar was still writing."""
    await asyncio.to_thread(_remove, await db.read(_orphans))


def _orphans() -> list[Path]:
    # Listed before their owners, so that a new one is never taken for an orphan.
    whole, parts = list(_root().glob("*")), list(_root().glob("*/users/*"))
    if not whole:
        return []
    owners = set(Extension.objects.filter(owner=None).values_list("slug", flat=True))
    owners |= {str(pk) for pk in User.objects.values_list("pk", flat=True)}
    return [folder for folder in (*whole, *parts) if folder.name not in owners]
