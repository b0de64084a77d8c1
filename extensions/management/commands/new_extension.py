from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from extensions.authoring.scaffold import TIERS, write_starter
from switchboard.core import commands


class Command(commands.Command):
    help = "Write a working extension into a new folder named after its id."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID")
        parser.add_argument("--tier", choices=TIERS, default="browser")

    def handle(self, *, id: str, tier: str, **_: Any) -> None:
        write_starter(Path(id), id, tier)
        self.stdout.write(f"Wrote {id}/. Try it with: serve --watch {id}")
