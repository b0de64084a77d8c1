import os
import threading
from typing import Any

from chat.importers import worker
from switchboard.core import commands


class Command(commands.Command):
    help = "Import what users have uploaded. The server starts this itself."
    needs_database = False

    def handle(self, **_: Any) -> None:
        threading.Thread(target=_end_with_server, daemon=True).start()
        worker.run_due()


def _end_with_server() -> None:
    """The next server takes the import up again."""
    while os.read(0, 1):
        pass
    os._exit(0)
