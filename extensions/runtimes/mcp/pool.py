"""This process's connections to MCP servers.

Each server has one that watches its health and its tools. A command's serves every user's calls as well.
Over HTTP each user has their own, so that no session holds two people's state.
"""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING
from uuid import UUID

from extensions import releases
from extensions.models import Extension, Preference, Release
from extensions.runtimes.mcp import listings
from extensions.runtimes.mcp.address import Address, NeedsCredentials, SessionLost, Unreachable, values_of
from extensions.settings import Settings
from switchboard.core import config, db
from switchboard.core.background import spawn
from switchboard.core.secrets import UnreadableSecret

if TYPE_CHECKING:
    from extensions.runtimes.mcp.client.link import Link


CLIENT = "extensions.runtimes.mcp.client.link"
IDLE_SECONDS = 600
LONGEST_RETRY_SECONDS = 30
CLOSING_SECONDS = 4


@dataclass(frozen=True, slots=True)
class Server:
    id: UUID
    release_id: UUID
    address: Address


def server_of(extension: Extension, release: Release) -> Server:
    manifest = release.manifest
    values = values_of(Settings(manifest, extension, Preference()))
    files = release.pk if release.files.count() > 1 else None
    return Server(extension.pk, release.pk, Address.of(manifest, values, files))


def _enabled(_: None) -> tuple[dict[UUID, Server], list[UUID]]:
    """Also returns those whose secrets cannot be read."""
    servers, unreadable = {}, []
    extensions = Extension.objects.filter(is_enabled=True, owner=None).select_related("release")
    for each in extensions.defer("release__manifest_json"):
        if (
            each.release
            and each.release.manifest.tier == "sidecar"
            and each.release.manifest.protocol == "mcp"
        ):
            try:
                servers[each.pk] = server_of(each, each.release)
            except UnreadableSecret:
                unreadable.append(each.pk)
    return servers, unreadable


async def _record(extension_id: UUID, user_id: UUID | None, listing: listings.Listing) -> None:
    await db.write(listings.record, extension_id, user_id, listing)


async def load_client() -> None:
    """Call this before importing from `client`, which would stall every stream for a second."""
    if not hasattr(sys.modules.get(CLIENT), "Link"):
        await asyncio.to_thread(import_module, CLIENT)


class Pool:
    def __init__(self) -> None:
        self._enabled = config.Cached(_enabled)
        self._seen: dict[UUID, Server] = {}
        self._watchers: dict[UUID, asyncio.Task[None]] = {}
        self._links: dict[tuple[UUID, UUID | None], Link] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._catching_up = asyncio.Lock()
        self._forget_at = 0.0
        self._is_stopped = False

    async def use[T](self, extension_id: UUID, user_id: UUID, work: Callable[[Link], Awaitable[T]]) -> T:
        """Raise Unreachable if the server cannot be reached for this user."""
        await self._catch_up()
        if not (server := self._seen.get(extension_id)):
            raise Unreachable("It is switched off.")
        owner = user_id if server.address.url else None
        try:
            return await work(self._link(server, owner))
        except SessionLost:
            return await work(self._link(server, owner))

    def check(self, extension_id: UUID) -> None:
        if link := self._links.get((extension_id, None)):
            link.check()

    async def drop(self, extension_id: UUID, user_id: UUID) -> None:
        if link := self._links.pop((extension_id, user_id), None):
            link.close()

    async def reconcile(self) -> None:
        await self._catch_up()
        now = time.monotonic()
        for key, link in list(self._links.items()):
            if key[1] and (link.failure or (not link.calls and link.used_at < now - IDLE_SECONDS)):
                self._links.pop(key).close()
        if now > self._forget_at and any(each.address.oauth for each in self._seen.values()):
            self._forget_at = now + 60
            await db.write(listings.forget_old)

    async def stop(self) -> None:
        self._is_stopped = True
        self._follow({})
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=CLOSING_SECONDS)

    async def _catch_up(self) -> None:
        async with self._catching_up:
            servers, unreadable = await self._enabled.get(None)
            if servers:
                await load_client()
            if servers is not self._seen and not self._is_stopped:
                self._follow(servers)
                for extension_id in unreadable:
                    db.write(releases.set_trouble, extension_id, UnreadableSecret.message)

    def _follow(self, servers: dict[UUID, Server]) -> None:
        before, self._seen = self._seen, servers
        for key, link in list(self._links.items()):
            server = servers.get(key[0])
            if not server or server.address != link.address:
                self._links.pop(key).close()
            elif server != before.get(server.id):
                link.check()
        for extension_id, old in before.items():
            if extension_id not in servers or servers[extension_id].address != old.address:
                self._watchers.pop(extension_id).cancel()
        for server in servers.values():
            if server.id not in self._watchers:
                self._watchers[server.id] = spawn(self._watch(server))

    def _link(self, server: Server, user_id: UUID | None) -> Link:
        from extensions.runtimes.mcp.client.link import Link

        link = self._links.get((server.id, user_id))
        if link and not link.failure and link.address == server.address:
            return link
        if link:
            link.close()
        is_personal = server.address.oauth is not None
        # Behind OAuth only users are shown the tools. Otherwise the watcher speaks for all.
        record = partial(_record, server.id, user_id) if is_personal == bool(user_id) else None
        link = Link(server.address, record, (server.id, user_id) if is_personal and user_id else None)
        self._links[server.id, user_id] = link
        self._tasks.add(link.task)
        link.task.add_done_callback(self._tasks.discard)
        return link

    async def _watch(self, server: Server) -> None:
        """One that drops is opened again at once. Only one that cannot be opened is in trouble."""
        pause = 0.5
        while True:
            link, started, trouble = self._link(server, None), time.monotonic(), ""
            try:
                await link.listing()
            except Unreachable as error:
                if not (server.address.oauth and isinstance(error, NeedsCredentials)):
                    trouble = str(error)
            await db.write(releases.set_trouble, server.id, trouble)
            await asyncio.wait([link.task])
            lasted = time.monotonic() - started > LONGEST_RETRY_SECONDS
            pause = 0.5 if lasted else min(pause * 2, LONGEST_RETRY_SECONDS)
            await asyncio.sleep(pause)


pool = Pool()
