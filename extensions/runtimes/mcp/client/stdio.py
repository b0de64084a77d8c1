"""A server that is a command.

Not the package's own transport, which bounds no line, keeps nothing of stderr,
and leaves behind what the command started if the command itself exits.
"""

import asyncio
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from extensions.runtimes.mcp.address import MAX_MESSAGE_BYTES, Address, Unreachable
from extensions.runtimes.mcp.client.process import exit_of, running
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson

STDERR_BYTES = 2000


class Stdio:
    def __init__(self, address: Address, on_lost: Callable[[], None]) -> None:
        self._address, self._on_lost = address, on_lost
        self._stderr = b""
        self._loss = ""

    def diagnosis(self) -> Unreachable | None:
        said = self._stderr.decode(errors="replace").strip()
        if not (self._loss or said):
            return None
        loss = self._loss or "The command does not answer as an MCP server."
        return Unreachable(self._address.without_secrets(f"{loss} It last wrote:\n{said}" if said else loss))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        tasks = []
        try:
            async with running(self._address) as process:
                pumps = (
                    self._read(process, received),
                    self._write(process, to_send),
                    self._keep_stderr(process),
                )
                tasks = [asyncio.create_task(pump) for pump in pumps]
                try:
                    with incoming, outgoing:
                        yield incoming, outgoing
                finally:
                    tasks[0].cancel()
        finally:
            for task in tasks:
                task.cancel()

    async def _read(self, process: Process, received: MemoryObjectSendStream[Any]) -> None:
        stdout = cast(asyncio.StreamReader, process.stdout)
        with received, suppress(anyio.BrokenResourceError):
            try:
                while line := await stdout.readline():
                    if message := _message_in(line):
                        await received.send(message)
                    else:
                        # Buffered lines are read without a pause, so a flood would hold up every stream.
                        await asyncio.sleep(0.001)
            except ValueError:
                self._loss = f"The command wrote a line of more than {MAX_MESSAGE_BYTES >> 20} MiB."
            else:
                await exit_of(process)
                self._loss = f"The command ended with status {process.returncode}."
        self._on_lost()

    async def _write(self, process: Process, to_send: MemoryObjectReceiveStream[SessionMessage]) -> None:
        stdin = cast(asyncio.StreamWriter, process.stdin)
        with to_send:
            async for each in to_send:
                # The reader finds out why. uvloop raises RuntimeError for a closed pipe.
                with suppress(OSError, RuntimeError):
                    stdin.write(
                        f"{each.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode()
                    )
                    await stdin.drain()

    async def _keep_stderr(self, process: Process) -> None:
        while chunk := await cast(asyncio.StreamReader, process.stderr).read(1 << 16):
            self._stderr = (self._stderr + chunk)[-STDERR_BYTES:]
            # One that floods it then waits for the pipe, and nobody waits for it.
            await asyncio.sleep(0.005)


def _message_in(line: bytes) -> SessionMessage | None:
    """Many servers print a banner, or log to stdout."""
    with suppress(InvalidJson, ValueError):
        fields = jsonio.parse(line.decode(errors="replace"))
        return SessionMessage(jsonrpc_message_adapter.validate_python(fields, by_name=False))
    return None
