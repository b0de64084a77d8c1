from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from extensions.governance import audience_of, install
from extensions.package import read_path
from switchboard.core import commands


class Command(commands.Command):
    help = "Install and approve an extension, from a folder or a zip, for everyone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)

    def handle(self, *, path: Path, **_: Any) -> None:
        release = install(read_path(Path(path)))
        state = (
            f"Audience: {audience_of(release.extension)}"
            if release.extension.is_enabled
            else "It is disabled"
        )
        self.stdout.write(f"Installed {release.extension} {release}. {state}; change that in the admin.")
