"""A server that is a command.

Not the package's own transport, which bounds no line, keeps nothing of stderr,
and leaves behind what the command started if the command itself exits.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from django.conf import settings
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from extensions.runtimes.mcp.address import MAX_MESSAGE_BYTES, Address, Unreachable
from extensions.runtimes.sidecar.launch import unpack
from extensions.runtimes.sidecar.process import (
    SHOWN_CHARACTERS,
    Plan,
    Process,
    finished,
    new_folder,
    scrubbed_environment,
    start_in,
)
from switchboard.core import db, jsonio
from switchboard.core.errors import InvalidJson

# To exit by itself, once its input is closed.
GRACE_SECONDS = 1
# `npx` and `uvx` keep their caches and settings under HOME.
INHERITED = {"HOME", "USER", "LOGNAME"}


class Stdio:
    def __init__(self, address: Address, on_lost: Callable[[], None]) -> None:
        self._address, self._on_lost = address, on_lost
        self._process: Process | None = None
        self._loss = ""

    def diagnosis(self) -> Unreachable | None:
        said = self._address.without_secrets(self._process.output).strip() if self._process else ""
        if not (self._loss or said):
            return None
        loss = self._address.without_secrets(self._loss) or "The command does not answer as an MCP server."
        return Unreachable(f"{loss} It last wrote:\n{said[-SHOWN_CHARACTERS:]}" if said else loss)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        async with AsyncExitStack() as stack:
            plan = await finished(db.read(_plan, self._address, new_folder(stack)))
            try:
                self._process = process = await start_in(stack, plan)
            except OSError as error:
                raise Unreachable(f"It cannot be run in {plan.working_folder}: {error.strerror}.") from None
            reading = asyncio.create_task(self._read(process, received))
            stack.callback(asyncio.create_task(self._write(process, to_send)).cancel)
            try:
                with incoming, outgoing:
                    yield incoming, outgoing
            finally:
                reading.cancel()
                with anyio.move_on_after(GRACE_SECONDS, shield=True):
                    process.stdin.close()
                    await asyncio.shield(process.ending)

    async def _read(self, process: Process, received: MemoryObjectSendStream[Any]) -> None:
        with received, suppress(anyio.BrokenResourceError):
            try:
                while line := await process.stdout.readline():
                    if message := _message_in(line):
                        await received.send(message)
                    else:
                        # Buffered lines are read without a pause, so a flood would hold up every stream.
                        await asyncio.sleep(0.001)
            except ValueError:
                self._loss = f"The command wrote a line of more than {MAX_MESSAGE_BYTES >> 20} MiB."
            else:
                self._loss = await asyncio.shield(process.ending)
        self._on_lost()

    async def _write(self, process: Process, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with to_send:
            async for each in to_send:
                # The reader finds out why. uvloop raises RuntimeError for a closed pipe.
                with suppress(OSError, RuntimeError):
                    line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                    process.stdin.write(f"{line}\n".encode())
                    await process.stdin.drain()


def _plan(address: Address, folder: Path) -> Plan:
    command, files = address.command, Path(settings.DATA_DIR, "mcp", address.slug)
    if address.release_id:
        unpack(address.release_id, files := folder / "files")
        command[0] = sys.executable if command[0] == "python" else command[0]
    files.mkdir(parents=True, exist_ok=True)
    inherited = {name: os.environ[name] for name in INHERITED & set(os.environ)}
    environment = scrubbed_environment() | inherited | address.env
    return Plan(
        command, environment, files / (address.section.cwd or ""), folder, max_line_bytes=MAX_MESSAGE_BYTES
    )


def _message_in(line: bytes) -> SessionMessage | None:
    """Many servers print a banner, or log to stdout."""
    with suppress(InvalidJson, ValueError):
        fields = jsonio.parse(line.decode(errors="replace"))
        return SessionMessage(jsonrpc_message_adapter.validate_python(fields, by_name=False))
    return None
