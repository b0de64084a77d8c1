from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from switchboard.core import commands
from switchboard.operations.backup import back_up


class Command(commands.Command):
    help = "Writes the database, users' files and the secret key to one zip. The server may be running."
    # An older server may be running on this database, so it is taken as it is.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        commands.connect()
        try:
            made, flaws = back_up(file)
        except OSError as error:
            raise CommandError(f"{file} cannot be written: {error.strerror}.") from None
        self.stdout.write(f"Wrote {sum(made.rows.values()):,} rows and {made.files:,} files to {file}.")
        self.stdout.write("It holds the secret key and every chat, so keep it as safe as the server.")
        if flaws:
            raise CommandError(f"This backup is not whole. {' '.join(flaws)}")
        if made.files_gone:
            self.stdout.write(f"{made.files_gone:,} files were deleted by their users meanwhile.")
