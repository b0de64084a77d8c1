"""Puts a backup into an empty database of either kind, and brings it up to this release."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from pydantic import ValidationError

from chat.search.indexer import note_everything
from switchboard.core import datadir
from switchboard.core.errors import Conflict, Invalid
from switchboard.operations import backup, tables
from switchboard.operations.backup import Manifest


def restore(path: Path) -> Manifest:
    if connection.introspection.table_names():
        raise Conflict(
            "This database is not empty, and nothing is ever restored over data. "
            "Choose a new SWITCHBOARD_DATA_DIR, or a new database in DATABASE_URL."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            manifest, keys = _manifest_in(archive), archive.read(backup.KEYS).decode().split()
            if settings.IS_SECRET_KEY_GIVEN and not {*keys} <= {
                settings.SECRET_KEY,
                *settings.SECRET_KEY_FALLBACKS,
            }:
                raise Invalid(
                    "SWITCHBOARD_SECRET_KEY must be set to the backup's own `secret_key`, or be unset."
                )
            with _whole_or_nothing():
                _load_tables(archive, manifest)
                _load_files(archive)
                if not settings.IS_SECRET_KEY_GIVEN:
                    _adopt(keys)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValidationError) as error:
        raise Invalid(f"{path} is damaged, or is no backup of Switchboard: {error}") from None
    call_command("migrate", verbosity=0, skip_checks=True)
    note_everything()
    return manifest


def _adopt(keys: list[str]) -> None:
    """A key that was in this folder stays behind the backup's, since another database may need it."""
    earlier = [] if settings.IS_SECRET_KEY_NEW else [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    datadir.write_secret_keys(settings.DATA_DIR, list(dict.fromkeys([*keys, *earlier])))


def _manifest_in(archive: zipfile.ZipFile) -> Manifest:
    manifest = Manifest.model_validate_json(archive.read(backup.MANIFEST))
    if manifest.format > backup.FORMAT:
        raise Invalid("This backup is from a later release. Upgrade first.")
    return manifest


@contextmanager
def _whole_or_nothing() -> Iterator[None]:
    if connection.vendor != "sqlite":
        with transaction.atomic():
            yield
        return
    # Django cannot migrate SQLite inside a transaction.
    try:
        yield
    except BaseException:
        connection.close()
        Path(connection.settings_dict["NAME"]).unlink()
        raise


def _load_tables(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    apps = backup.state_after(executor.loader, manifest.migrations).apps
    # By plan, since naming an app's earlier migration as a target would ask to go back to it.
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    wanted = set(manifest.migrations)
    plan = [(step, False) for step, _ in everything if (step.app_label, step.name) in wanted]
    executor.migrate([], plan)
    every_table = tables.tables_in(apps)
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Migrating in this transaction has made some of them immediate.
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table in every_table:
            # A migration may have put rows there, of which the backup has its own copy.
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table._meta.db_table)}")
            with archive.open(f"tables/{table._meta.label}.jsonl") as lines:
                if tables.load(table, lines) != manifest.rows[table._meta.label]:
                    raise zipfile.BadZipFile(f"rows of {table._meta.label} are missing")
        for statement in connection.ops.sequence_reset_sql(no_style(), every_table):
            cursor.execute(statement)


def _load_files(archive: zipfile.ZipFile) -> None:
    for member in archive.infolist():
        if (name := member.filename.removeprefix("files/")) != member.filename and not member.is_dir():
            # One that is there may be the half of it that an earlier attempt left.
            if default_storage.exists(name) and default_storage.size(name) == member.file_size:
                continue
            default_storage.delete(name)
            with archive.open(member) as source:
                default_storage.save(name, File(source))
