from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from extensions.authoring.watch import Watcher
from extensions.governance import seed_bundled
from switchboard.accounts.setup import setup_path
from switchboard.core import commands


class Command(commands.Command):
    help = "Prepare the data folder and serve Switchboard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument(
            "--watch",
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help="install this extension's folder for everyone, and again whenever a file in it changes",
        )

    def handle(self, *, host: str, port: int, watch: list[Path], **_: Any) -> None:
        # Imported late, since importing it installs an event loop.
        from switchboard.server import Server

        if not 0 <= port < 2**16:
            raise CommandError("--port must be between 0 and 65535.")
        if not (settings.STATIC_BUILD_DIR / "manifest.json").exists():
            raise CommandError("The page has not been built. Run `make setup` first.")
        seed_bundled()
        duties = [Watcher(folder, self.stdout.write).start().beat for folder in watch]
        Server(host, port, duties, on_listening=lambda port: self._greet(host, port)).run()

    def _greet(self, host: str, port: int) -> None:
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = settings.PUBLIC_URL or f"http://{name}:{port}"
        self.stdout.write(f"Switchboard is running at {url}/ with its data in {settings.DATA_DIR}")
        if path := setup_path():
            self.stdout.write(f"Create the admin account with this one-time link:\n\n    {url}{path}\n")
        self.stdout.flush()
