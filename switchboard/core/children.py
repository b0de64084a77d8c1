"""Runs one of our own commands in another process, so that its work cannot stall this one's streams."""

import sys

from django.conf import settings

# -P keeps the working directory, which could hold anything, off the path.
_SCRIPT = "import sys; sys.path.insert(0, sys.argv.pop(1)); from switchboard.cli import main; main()"


def command_line(*arguments: str) -> list[str]:
    return [sys.executable, "-P", "-c", _SCRIPT, str(settings.PACKAGE_DIR.parent), *arguments]
