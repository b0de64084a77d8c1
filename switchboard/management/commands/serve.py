import socket
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from extensions.authoring.watch import Watcher
from extensions.governance import seed_bundled
from switchboard.accounts.setup import setup_path
from switchboard.core import commands, datadir, peers
from switchboard.core.background import Duty
from switchboard.core.locks import alone
from switchboard.workers import inheritance, supervise

BACKLOG = 2048


class Command(commands.Command):
    help = "Prepare the data folder and serve Switchboard."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
        parser.add_argument(
            "--workers", type=int, default=1, help="processes; several need PostgreSQL and Redis"
        )
        parser.add_argument(
            "--watch",
            type=Path,
            action="append",
            default=[],
            metavar="PATH",
            help="install this extension's folder for everyone, and again whenever a file in it changes",
        )

    def handle(self, *, host: str, port: int, workers: int, watch: list[Path], **_: Any) -> None:
        if inherited := inheritance():
            return _serve(inherited[0], [], lambda: None, supervisor=inherited[1])
        _check(port, workers, watch)
        listener = _listen(host, port)
        if not settings.REDIS_URL and not datadir.claim(settings.DATA_DIR / "serve.lock"):
            raise CommandError(
                f"Switchboard is already running on the data in {settings.DATA_DIR}. "
                "Stop it, choose another SWITCHBOARD_DATA_DIR, or give both a REDIS_URL."
            )
        _check_peers()
        with alone("migrate"):
            seed_bundled()
        greet = partial(self._greet, host, listener.getsockname()[1], setup_path())
        if workers == 1:
            duties = [Watcher(folder, self.stdout.write).start().beat for folder in watch]
            return _serve(listener, duties, greet, supervisor=None)
        connection.close()
        cast(Any, connection).close_pool()
        greet()
        return supervise(listener, workers)

    def _greet(self, host: str, port: int, path: str | None) -> None:
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = settings.PUBLIC_URL or f"http://{name}:{port}"
        self.stdout.write(f"Switchboard is running at {url}/ with its data in {settings.DATA_DIR}")
        if path:
            self.stdout.write(f"Create the admin account with this one-time link:\n\n    {url}{path}\n")
        self.stdout.flush()


def _check(port: int, workers: int, watch: list[Path]) -> None:
    if not 0 <= port < 2**16:
        raise CommandError("--port must be between 0 and 65535.")
    if workers < 1:
        raise CommandError("--workers must be at least 1.")
    if not (settings.STATIC_BUILD_DIR / "manifest.json").exists():
        raise CommandError("The page has not been built. Run `make setup` first.")
    needs = {
        "PostgreSQL in DATABASE_URL, since SQLite takes one writer at a time": connection.vendor
        == "postgresql",
        "REDIS_URL, or a tab would not hear of a turn in another process": settings.REDIS_URL,
        "no --watch": not watch,
    }
    if workers > 1 and (lacking := [need for need, is_met in needs.items() if not is_met]):
        raise CommandError(f"Several workers need {'; and '.join(lacking)}.")


def _check_peers() -> None:
    # The server starts without Redis too.
    with suppress(OSError):
        if strangers := peers.with_another_key():
            raise CommandError(
                f"{strangers[0]} serves this database with another secret key, so neither could read "
                "what the other stores. Set SWITCHBOARD_SECRET_KEY to the same value on every host."
            )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG, dualstack_ipv6=host == "::")
    except OSError as error:
        raise CommandError(f"{error.strerror}. Choose another address with --host or --port.") from None


def _serve(
    listener: socket.socket, duties: Sequence[Duty], on_ready: Callable[[], None], *, supervisor: int | None
) -> None:
    # Imported late, since importing it installs an event loop.
    from switchboard.server.process import Server

    Server(listener, duties, on_ready, supervisor=supervisor).run()
