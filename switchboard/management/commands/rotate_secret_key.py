from typing import Any

from django.core.management import CommandError

from switchboard.core import commands
from switchboard.operations.rotation import rotate


class Command(commands.Command):
    help = "Replaces the secret key, and encrypts every stored secret anew. Stop the server first."

    def handle(self, **_: Any) -> None:
        try:
            count, unreadable = rotate()
        except OSError as error:
            raise CommandError(error) from None
        self.stdout.write(f"{count} secrets are now under the new key, and everyone is signed out.")
        if unreadable:
            self.stdout.write(f"{unreadable} more could not be read with the old key, and are as they were.")
        self.stdout.write("A sidecar that runs at a URL needs its new signing secret, from its admin page.")
