from typing import Any

from extensions.governance import seed_bundled
from switchboard.core import commands


class Command(commands.Command):
    help = "Install or update the bundled extensions, keeping admins' choices."

    def handle(self, **_: Any) -> None:
        lines = [f"Installed {release.extension} {release}." for release in seed_bundled()]
        self.stdout.write("\n".join(lines) or "The bundled extensions are up to date.")
