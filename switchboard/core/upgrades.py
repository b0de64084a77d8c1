"""Keeps a copy of a SQLite database from before each upgrade."""

import sqlite3
from contextlib import closing
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

COPIES_KEPT = 3


def copy_before_migrating(plan: list[Any] | None = None, **_: Any) -> None:
    if connection.vendor != "sqlite" or not plan or not MigrationRecorder(connection).applied_migrations():
        return
    folder = settings.DATA_DIR / "before-upgrades"
    folder.mkdir(exist_ok=True)
    step, _ = plan[0]
    # Left by an attempt that failed or was undone. Replacing them keeps retries from pushing out the others.
    outdated = set(folder.glob(f"*-{step}.sqlite3"))
    draft = folder / "unfinished"
    with closing(sqlite3.connect(draft)) as copy:
        connection.connection.backup(copy)
    newest = draft.replace(folder / f"{timezone.now():%Y%m%dT%H%M%S}-{step}.sqlite3")
    for old in outdated - {newest}:
        old.unlink()
    for old in sorted(folder.glob("*.sqlite3"))[:-COPIES_KEPT]:
        old.unlink()
