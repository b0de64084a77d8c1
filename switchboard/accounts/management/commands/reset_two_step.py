from argparse import ArgumentParser
from typing import Any

from allauth.mfa.models import Authenticator

from switchboard.accounts.names import user_named
from switchboard.core import commands


class Command(commands.Command):
    help = "Turn off two-step sign-in for a user who has lost both their app and their recovery codes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *, name: str, **_: Any) -> None:
        user = user_named(name)
        Authenticator.objects.filter(user=user).delete()
        self.stdout.write(f"Two-step sign-in is off for {user}.")
