"""One process that holds one script, as the server sees it. child.py is the other end."""

import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import orjson

from extensions.runtimes.base import ExtensionFault, Rejection
from extensions.runtimes.starlark.script import Script
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson, SwitchboardError
from switchboard.core.jsonio import JsonObject

MEMORY_BYTES = 512 << 20
# Room for the longest message, in any script.
FRAME_BYTES = 8 << 20
STRUCTURE_BYTES = 256 << 10
LOAD_SECONDS = 2
# Starting Python takes milliseconds, unless the machine is swamped.
START_SECONDS = 2
# A script that overruns stops itself, and can say where. Inside a built-in it cannot, and is killed.
GRACE_SECONDS = 0.5

Host = Callable[[str, list[Any]], Awaitable[Any]]


class ScriptError(ExtensionFault):
    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.line, self.column = line, column


class Crash(ScriptError):
    """The script ran out of time or memory, and its worker cannot be used again."""


class Worker:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._process: subprocess.Popen[bytes] | None = None
        self._writer: asyncio.StreamWriter | None = None
        self.defined: list[str] = []
        self.last_used = time.monotonic()

    @property
    def is_alive(self) -> bool:
        return self._writer is not None and not self._reader.at_eof()

    async def start(self) -> Self:
        limits = {
            "memory_bytes": MEMORY_BYTES,
            "frame_bytes": FRAME_BYTES,
            "structure_bytes": STRUCTURE_BYTES,
        }
        setup = {**asdict(self._script), **limits, "seconds": LOAD_SECONDS}
        try:
            # In a thread, since one message can start the workers of many extensions.
            self._process, ours = await asyncio.to_thread(_spawn)
            self._reader, self._writer = await asyncio.open_connection(sock=ours, limit=FRAME_BYTES)
            self.defined = await self._converse(setup, _no_host, START_SECONDS)
        except OSError as error:
            self.kill()
            raise ScriptError(f"A worker could not be started: {error.strerror}.") from None
        except BaseException:
            self.kill()
            raise
        return self

    async def call(self, request: JsonObject, host: Host) -> Any:
        self.last_used = time.monotonic()
        return await self._converse(request, host, GRACE_SECONDS)

    def kill(self) -> None:
        if self._writer:
            self._writer.transport.abort()
        if self._process:
            self._process.kill()
            asyncio.get_running_loop().run_in_executor(None, self._process.wait)
        self._process = self._writer = None

    async def _converse(self, request: JsonObject, host: Host, grace: float) -> Any:
        try:
            async with asyncio.timeout(request["seconds"] + grace):
                reply = await self._exchange(request)
                while "ask" in reply:
                    reply = await self._exchange(await _reply_of(host, reply))
        except BaseException as error:  # noqa: BLE001 (raised again; a worker left in mid-call is of no use)
            self.kill()
            raise self._explained(error, request) from None
        if "error" not in reply:
            return Rejection(reply["rejection"]) if "rejection" in reply else reply["value"]
        if reply["is_late"]:
            self.kill()
        raise (Crash if reply["is_late"] else ScriptError)(reply["error"], reply["line"], reply["column"])

    def _explained(self, error: BaseException, request: JsonObject) -> BaseException:
        where = (
            f"{self._script.path}, {'in ' + request['function'] if 'function' in request else 'on loading'}"
        )
        match error:
            case TimeoutError():
                return Crash(f"{where}: It ran for more than {request['seconds']:g} s.")
            case asyncio.IncompleteReadError() | ConnectionError():
                return Crash(
                    f"{where}: It crashed, by needing more than {MEMORY_BYTES >> 20} MiB of memory or by "
                    "nesting too deeply."
                )
            case InvalidJson():
                return ScriptError(f"{where}: {error.message}")
        return error

    async def _exchange(self, frame: JsonObject) -> JsonObject:
        if not self._writer:
            raise ConnectionError
        body = orjson.dumps(frame, option=orjson.OPT_UTC_Z)
        self._writer.write(len(body).to_bytes(4) + body)
        if (length := int.from_bytes(await self._reader.readexactly(4))) > FRAME_BYTES:
            raise ConnectionError
        return await jsonio.read_object(await self._reader.readexactly(length))


def _spawn() -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Not asyncio's subprocesses: under uvloop, two loops cannot spawn at once, and a check has its own."""
    library = find_spec("starlark")
    assert library
    packages = Path(library.origin or "").parents[1]
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("child.py"), packages],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            cwd="/",
            start_new_session=True,
        )
    return process, ours


async def _reply_of(host: Host, question: JsonObject) -> JsonObject:
    try:
        return {"value": await host(question["ask"], question["arguments"])}
    except SwitchboardError as error:
        return {"error": error.message}


async def _no_host(name: str, arguments: list[Any]) -> None:
    """While a script loads it has no `ctx`, so all that it can ask is to print."""
