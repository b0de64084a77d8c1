"""This process's sidecars, kept in step with what admins have enabled."""

import asyncio
from uuid import UUID

from extensions import releases
from extensions.models import Extension, Release
from extensions.runtimes.base import ExtensionFault
from extensions.runtimes.sidecar import results
from extensions.runtimes.sidecar.supervisor import Supervisor
from switchboard.core import config, db
from switchboard.core.background import spawn


class Fleet:
    def __init__(self) -> None:
        self._supervisors: dict[UUID, Supervisor] = {}
        self._called: set[UUID] = set()
        self._stopping: set[asyncio.Task[None]] = set()
        self._lock = asyncio.Lock()
        self._epoch: object = None
        self._inbox: asyncio.Task[None] | None = None
        self._is_closed = False

    async def supervisor_of(self, release_id: UUID) -> Supervisor:
        if release_id not in self._supervisors:
            # The first call can come before the beat has seen the release.
            self._called.add(release_id)
            await self._adjust()
        if supervisor := self._supervisors.get(release_id):
            return supervisor
        raise ExtensionFault("It has just been updated or switched off.")

    def beat(self) -> None:
        if self._epoch is not config.epoch() and not self._lock.locked():
            spawn(self._adjust())

    async def stop(self) -> None:
        self._is_closed = True
        self._retire(set(self._supervisors))
        await asyncio.gather(*self._stopping)

    async def _adjust(self) -> None:
        async with self._lock:
            epoch = config.epoch()
            wanted = await db.read(_wanted)
            if self._is_closed:
                return
            wanted = {key: release for key, release in wanted.items() if self._is_due(release)}
            for retired in self._retire(self._supervisors.keys() - wanted.keys()):
                db.write(releases.set_trouble, retired.extension_id, "")
            for release_id, release in wanted.items():
                if release_id not in self._supervisors:
                    self._supervisors[release_id] = Supervisor(release)
                self._supervisors[release_id].stored_trouble = release.extension.trouble
            if wanted and (not self._inbox or self._inbox.done()):
                self._inbox = spawn(results.listen())
            self._epoch = epoch

    def _is_due(self, release: Release) -> bool:
        # Stored trouble withdraws its tools, so no call would come to clear it.
        is_needed = release.pk in self._called or release.pk in self._supervisors or release.extension.trouble
        return bool(is_needed) or not release.manifest.on_demand

    def _retire(self, release_ids: set[UUID]) -> list[Release]:
        retired = [self._supervisors.pop(release_id) for release_id in release_ids]
        self._called -= release_ids
        for supervisor in retired:
            self._stopping.add(task := spawn(supervisor.stop()))
            task.add_done_callback(self._stopping.discard)
        return [supervisor.release for supervisor in retired]


def _wanted() -> dict[UUID, Release]:
    running = Extension.objects.filter(owner=None, is_enabled=True).values("release")
    found = Release.objects.filter(pk__in=running).select_related("extension").defer("manifest_json")
    return {each.pk: each for each in found if each.manifest.sidecar and each.manifest.protocol == "http"}


fleet = Fleet()
