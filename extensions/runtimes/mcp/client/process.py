"""Runs a server's command, and ends it with all that it started, even if we are killed."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import anyio
from django.conf import settings

from extensions.runtimes.mcp.address import MAX_MESSAGE_BYTES, Address, Unreachable
from extensions.runtimes.sidecar.launch import unpack
from extensions.runtimes.sidecar.process import scrubbed_environment
from switchboard.core import db

GRACE_SECONDS = 1
# `npx` and `uvx` keep their caches and settings under HOME.
INHERITED = {"HOME", "USER", "LOGNAME"}
# Its input closes when we die, however we do.
TETHER = "import os, sys, time; os.read(0, 1); time.sleep(1); os.killpg(int(sys.argv[1]), 9)"


@asynccontextmanager
async def running(address: Address) -> AsyncIterator[Process]:
    async with AsyncExitStack() as stack:
        command, folder = address.command, Path(settings.DATA_DIR, "mcp", address.slug)
        if address.release_id:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="switchboard-mcp-")), "files")
            await db.read(unpack, address.release_id, folder)
            command[0] = sys.executable if command[0] == "python" else command[0]
        await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
        process = await _start(command, folder / (address.section.cwd or ""), address.env)
        tether = None
        try:
            tether = await asyncio.create_subprocess_exec(
                sys.executable, "-ISc", TETHER, str(process.pid), stdin=PIPE, env={}, start_new_session=True
            )
            yield process
        finally:
            with anyio.CancelScope(shield=True):
                await _end(process, tether)


async def exit_of(process: Process) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), GRACE_SECONDS)


async def _start(command: list[str], folder: Path, variables: dict[str, str]) -> Process:
    inherited = {name: os.environ[name] for name in INHERITED & set(os.environ)}
    try:
        return await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd=folder,
            env=scrubbed_environment() | inherited | variables,
            start_new_session=True,
            limit=MAX_MESSAGE_BYTES,
        )
    except OSError as error:
        raise Unreachable(f"{command[0]} cannot be run in {folder}: {error.strerror}.") from None


async def _end(process: Process, tether: Process | None) -> None:
    try:
        cast(asyncio.StreamWriter, process.stdin).close()
        await exit_of(process)
        _signal_group(process, signal.SIGTERM)
        await exit_of(process)
    finally:
        _signal_group(process, signal.SIGKILL)
        if tether:
            _signal_group(tether, signal.SIGKILL)


def _signal_group(process: Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
