import gc
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from switchboard.core.errors import SwitchboardError
from switchboard.core.locks import alone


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


def connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(f"The database cannot be opened: {error}") from None


def _migrate() -> None:
    connect()
    with alone("migrate"):
        executor = MigrationExecutor(connection)
        if later := executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
            raise CommandError(f"This database is from a later release, which has {'.'.join(min(later))}.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
            # Each step leaves a set of model classes behind, which the next import would freeze for good.
            gc.collect()
