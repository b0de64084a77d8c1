"""A program that cannot outlive the server."""

import asyncio
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import cast

from switchboard.core import jsonio
from switchboard.core.background import spawn

WARDEN = Path(__file__).with_name("warden.py")
KEPT_OUTPUT_BYTES = 32 << 10
SHOWN_CHARACTERS = 2000
HARMLESS_VARIABLES = ("PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR")


def scrubbed_environment(*prefixes: str) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if name in HARMLESS_VARIABLES or name.startswith(prefixes)
    }


@dataclass(frozen=True, slots=True)
class Plan:
    command: Sequence[str]
    environment: Mapping[str, str]
    working_folder: Path
    # However the program ends, `cleanup` is run and `folder` is removed.
    folder: Path
    cleanup: Sequence[str] = ()
    # Set if the server speaks to it over its standard input and output.
    max_line_bytes: int | None = None


class Process:
    def __init__(self, plan: Plan, warden: asyncio.subprocess.Process, lifeline: socket.socket) -> None:
        self._plan, self._warden, self._lifeline = plan, warden, lifeline
        self.stdin = cast(asyncio.StreamWriter, warden.stdin)
        self.stdout = cast(asyncio.StreamReader, warden.stdout)
        self._output = b""
        self._is_output_cut = False
        # Resolves to a sentence about how it ended.
        self.ending = spawn(self._watch())

    @classmethod
    async def start(cls, plan: Plan) -> Process:
        ours, theirs = socket.socketpair()
        orders = {"command": plan.command, "cleanup": plan.cleanup, "folder": str(plan.folder)}
        argument = jsonio.dumps({**orders, "lifeline": theirs.fileno()})
        with ours, theirs:
            warden = await asyncio.create_subprocess_exec(
                *(sys.executable, "-I", "-S", str(WARDEN), argument),
                env=dict(plan.environment),
                cwd=plan.working_folder,
                stdin=PIPE if plan.max_line_bytes else DEVNULL,
                stdout=PIPE,
                stderr=PIPE if plan.max_line_bytes else STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                limit=plan.max_line_bytes or 1 << 16,
            )
            return cls(plan, warden, ours.dup())

    @property
    def output(self) -> str:
        """The end of what it wrote, from the start of a line: half a secret could not be masked."""
        lines = self._output.partition(b"\n")[2] if self._is_output_cut else self._output
        # Without the folder, which is new each time, the same crash reads the same.
        return jsonio.clean_text(lines.decode(errors="replace")).replace(f"{self._plan.working_folder}/", "")

    async def stop(self) -> None:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        await asyncio.shield(self.ending)

    async def _watch(self) -> str:
        reading = spawn(self._keep_output())
        with self._lifeline:
            self._lifeline.setblocking(False)
            ending = await asyncio.get_running_loop().sock_recv(self._lifeline, 1 << 16)
        if not ending:
            # The warden itself was killed, and left the rest of its group.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._warden.pid, signal.SIGKILL)
            await asyncio.to_thread(shutil.rmtree, self._plan.folder, ignore_errors=True)
        # A child that left the group could hold the pipe open for ever.
        await asyncio.wait([reading], timeout=1)
        reading.cancel()
        return ending.decode(errors="replace") or "It was killed."

    async def _keep_output(self) -> None:
        while chunk := await (self._warden.stderr or self.stdout).read(1 << 16):
            self._is_output_cut |= len(self._output) + len(chunk) > KEPT_OUTPUT_BYTES
            self._output = (self._output + chunk)[-KEPT_OUTPUT_BYTES:]
            # A program that floods its output then waits for the pipe, and not the streams for it.
            await asyncio.sleep(0.005)


def new_folder(stack: AsyncExitStack) -> Path:
    """Not in the data folder, since a socket's path may have only some 100 bytes."""
    folder = Path(tempfile.mkdtemp(prefix="switchboard-"))
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    return folder


async def start_in(stack: AsyncExitStack, plan: Plan) -> Process:
    async def start() -> Process:
        process = await Process.start(plan)
        stack.push_async_callback(process.stop)
        return process

    return await finished(spawn(start()))


async def finished[T](step: asyncio.Future[T]) -> T:
    """A cancellation waits for the step, or what it makes would not be cleared away."""
    try:
        return await asyncio.shield(step)
    finally:
        await asyncio.wait([step])
