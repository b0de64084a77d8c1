"""`serve --watch`: installs a folder again whenever it changes, and open tabs pick it up."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Self

from extensions import governance
from extensions.errors import InvalidPackage
from extensions.models import Release
from extensions.package import Package, read_path
from switchboard.core import db

ACTOR = "(serve --watch)"


class Watcher:
    def __init__(self, folder: Path, say: Callable[[str], None]) -> None:
        self._folder, self._say = folder, say
        self._last_seen = ""
        self._drafts: list[Release] = []

    def start(self) -> Self:
        self._install(read_path(self._folder))
        return self

    async def beat(self) -> None:
        try:
            package = await asyncio.to_thread(read_path, self._folder)
        except InvalidPackage as error:
            if error.message != self._last_seen:
                self._last_seen = error.message
                self._say(f"{self._folder} was not reloaded, and its last release goes on running. {error}")
        else:
            if package.digest != self._last_seen:
                await db.write(self._install, package)

    def _install(self, package: Package) -> None:
        is_draft = not Release.objects.filter(digest=package.digest, extension__owner=None).exists()
        release = governance.install(package, ACTOR)
        # Each save would otherwise leave a release behind.
        Release.objects.filter(pk__in=[draft.pk for draft in self._drafts if draft != release]).delete()
        self._drafts = [release] if is_draft or release in self._drafts else []
        self._last_seen = package.digest
        self._say(f"Loaded {release.extension} {release}.")
