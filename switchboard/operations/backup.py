"""One zip with all that a server has: its rows as of one moment, users' files, and the secret key."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.utils import timezone
from pydantic import BaseModel

from switchboard.core.errors import Conflict, Invalid
from switchboard.operations import stored_secrets, tables

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "secret_key"


class Manifest(BaseModel):
    format: int
    made_at: str
    # As pairs of an app and a name. The rows are in the shape that these give them.
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    files: int
    # Deleted by their users between the moment of the rows and the copying of their bytes.
    files_gone: int


def back_up(path: Path) -> tuple[Manifest, list[str]]:
    """Also returns what the backup lacks. It is written all the same, since the rest is worth having."""
    if path.exists():
        raise Conflict(f"{path} exists already. Choose another name.")
    with _whole_or_nothing(path) as archive, tables.snapshot():
        loader = MigrationLoader(connection)
        if not loader.applied_migrations:
            raise Invalid("This database is empty. Check SWITCHBOARD_DATA_DIR and DATABASE_URL.")
        applied = sorted(loader.applied_migrations)
        apps = state_after(loader, applied).apps
        # Files first, so that few can be deleted meanwhile.
        copied = {name: _copy_file(name, archive) for name in _file_names(apps)}
        gone = {name for name, is_copied in copied.items() if not is_copied}
        rows = {}
        for table in tables.tables_in(apps):
            with archive.open(f"tables/{table._meta.label}.jsonl", "w", force_zip64=True) as target:
                rows[table._meta.label] = tables.dump(table, target)
        manifest = Manifest(
            format=FORMAT,
            made_at=timezone.now().isoformat(),
            migrations=applied,
            rows=rows,
            files=len(copied) - len(gone),
            files_gone=len(gone),
        )
        archive.writestr(KEYS, "\n".join([settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]))
        archive.writestr(MANIFEST, orjson.dumps(manifest.model_dump(), option=orjson.OPT_INDENT_2))
    return manifest, list(_flaws(apps, gone))


def _flaws(apps: Apps, gone: set[str]) -> Iterator[str]:
    """A scheduled job easily has the server's DATABASE_URL, and not the rest of its settings."""
    if unreadable := stored_secrets.count(apps)[1]:
        yield (
            f"Its secret key cannot read {unreadable:,} of the stored secrets. "
            "Check SWITCHBOARD_SECRET_KEY and SWITCHBOARD_DATA_DIR."
        )
    # A file that its user deleted meanwhile has no row by now.
    if gone and (missing := gone.intersection(_file_names(apps))):
        yield (
            f"The storage lacks {len(missing):,} of the files, such as {min(missing)}. "
            "Check SWITCHBOARD_S3_URL and SWITCHBOARD_DATA_DIR."
        )


def state_after(loader: MigrationLoader, migrations: list[tuple[str, str]]) -> ProjectState:
    if unknown := [f"{app}.{name}" for app, name in migrations if (app, name) not in loader.graph.nodes]:
        raise Invalid(f"This data is from a later release, which has {unknown[0]}. Upgrade first.")
    return loader.project_state(migrations)


@contextmanager
def _whole_or_nothing(path: Path) -> Iterator[zipfile.ZipFile]:
    """Readable by its owner alone, and under its name only once it is on the disk."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        try:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def _file_names(apps: Apps) -> Iterator[str]:
    for table in tables.tables_in(apps):
        for field in table._meta.local_concrete_fields:
            if isinstance(field, models.FileField):
                yield from filter(None, list(table._base_manager.values_list(field.attname, flat=True)))


def _copy_file(name: str, archive: zipfile.ZipFile) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:
        return False
    with source, archive.open(f"files/{name}", "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True
