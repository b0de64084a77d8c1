from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from switchboard.core.datadir import locked
from switchboard.core.errors import SwitchboardError

ADVISORY_LOCK = int.from_bytes(b"swboard")


class Command(BaseCommand):
    """A command that works on a new data folder, and reports a refusal in one line."""

    requires_system_checks = []
    needs_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                _migrate()
            return super().execute(*args, **options)
        except SwitchboardError as error:
            raise CommandError(error.message) from None


@contextmanager
def alone() -> Iterator[None]:
    """Keep out other commands that prepare this database, on any host."""
    with locked(settings.DATA_DIR / "migrate.lock"):
        if connection.vendor != "postgresql":
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def _migrate() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"The database cannot be opened: {error}") from None
    with alone():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
