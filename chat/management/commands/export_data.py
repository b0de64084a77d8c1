import os
import sys
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import CommandError

from chat.archive.account import write_archive
from switchboard.accounts.names import user_named
from switchboard.core import commands


class Command(commands.Command):
    help = "Write all of a user's data as one ZIP, which import_chats reads."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("file", metavar="FILE", help="A new file, or - for standard output.")

    def handle(self, *, user: str, file: str, **_: Any) -> None:
        account = user_named(user)
        os.nice(10)
        os.umask(0o077)
        try:
            target = sys.stdout.fileno() if file == "-" else file
            with suppress(BrokenPipeError), open(target, "xb") as output:  # noqa: PTH123
                write_archive(account, output)
        except OSError as error:
            raise CommandError(f"{error.filename or file}: {error.strerror}.") from None
