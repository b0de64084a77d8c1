from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from extensions.claims import claims_of, warning_for
from extensions.package import read_path
from switchboard.core import commands


class Command(commands.Command):
    help = "Check a folder or a zip as an install would, and show what users will be asked to accept."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)

    def handle(self, *, path: Path, **_: Any) -> None:
        manifest = read_path(Path(path)).manifest
        claims = [f"  - {claim}" for claim in claims_of(manifest)]
        lines = [
            f"{manifest.id} {manifest.version} is valid, and asks for {'this:' if claims else 'nothing.'}",
            *claims,
        ]
        self.stdout.write("\n".join(filter(None, [*lines, warning_for(manifest)])))
