from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from switchboard.core import commands
from switchboard.core.locks import alone
from switchboard.operations.restore import restore


class Command(commands.Command):
    help = "Puts a backup into an empty database, of the same kind or not."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        commands.connect()
        try:
            with alone("migrate"):
                made = restore(file)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}.") from None
        self.stdout.write(
            f"Restored {sum(made.rows.values()):,} rows and {made.files:,} files as of {made.made_at}."
        )
