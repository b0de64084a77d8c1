"""One run of a sidecar, from its start to its end."""

import asyncio
import os
import stat
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from uuid import UUID

from yarl import URL

from extensions.manifest import Manifest
from extensions.runtimes.base import ExtensionFault
from extensions.runtimes.sidecar import home, launch
from extensions.runtimes.sidecar.entry import Command, Image, Url
from extensions.runtimes.sidecar.link import Link
from extensions.runtimes.sidecar.process import Process, finished, new_folder, start_in
from switchboard.core import db


class Instance:
    """A sidecar at a URL has no process, and never ends."""

    def __init__(self, link: Link, process: Process | None = None, shared_socket: Path | None = None) -> None:
        self.link, self.process = link, process
        self.ending = process.ending if process else asyncio.Future[str]()
        self._shared_socket = shared_socket

    async def check_health(self) -> None:
        if self._shared_socket and _take_socket(self._shared_socket):
            self._shared_socket = None
        await self.link.post("health", {})


def _take_socket(shared: Path) -> bool:
    """Link it where the container cannot reach, or it could swap in a link to any socket of this machine."""
    unchecked = shared.parent.with_name("unchecked")
    try:
        os.link(shared, unchecked, follow_symlinks=False)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise ExtensionFault(f"Its socket cannot be used: {error.strerror}.") from None
    if not stat.S_ISSOCK(unchecked.lstat().st_mode):
        unchecked.unlink()
        raise ExtensionFault("What it put at SWITCHBOARD_SOCKET is not a socket.")
    unchecked.rename(unchecked.with_name(launch.SOCKET))
    return True


@asynccontextmanager
async def running(manifest: Manifest, release_id: UUID, secret: str) -> AsyncIterator[Instance]:
    """Raise ExtensionFault or OSError if it cannot be started."""
    async with AsyncExitStack() as stack:
        entry = manifest.sidecar
        if isinstance(entry, Url):
            instance = Instance(Link(entry.url, secret))
        else:
            folder = new_folder(stack)
            if isinstance(entry, Command):
                plan = await finished(db.read(launch.plan_command, entry, release_id, folder, secret))
                process = await start_in(stack, plan)
                instance = Instance(Link(folder / launch.SOCKET, secret), process)
            elif isinstance(entry, Image):
                instance = await _start_image(stack, entry, manifest, folder, secret)
        stack.push_async_callback(instance.link.close)
        yield instance


async def _start_image(
    stack: AsyncExitStack, image: Image, manifest: Manifest, folder: Path, secret: str
) -> Instance:
    port = launch.free_port() if manifest.container.network else None
    plan = launch.plan_image(image, manifest.container, folder, secret, port)
    shared = folder / launch.SHARED
    stack.callback((await home.serve_at(shared / launch.API_SOCKET)).close)
    process = await start_in(stack, plan)
    if port:
        return Instance(Link(URL(f"http://127.0.0.1:{port}/"), secret), process)
    return Instance(Link(folder / launch.SOCKET, secret), process, shared / launch.SOCKET)
