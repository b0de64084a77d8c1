"""A program that cannot outlive the server."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import cast

from switchboard.core import jsonio
from switchboard.core.background import spawn

WARDEN = Path(__file__).with_name("warden.py")
KEPT_OUTPUT_BYTES = 32 << 10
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


class Process:
    def __init__(self, plan: Plan, warden: asyncio.subprocess.Process) -> None:
        self._plan, self._warden = plan, warden
        self._output = b""
        self._is_output_cut = False
        # Resolves to a sentence about how it ended.
        self.ending = spawn(self._watch())

    @classmethod
    async def start(cls, plan: Plan) -> "Process":
        orders = {"command": plan.command, "cleanup": plan.cleanup, "folder": str(plan.folder)}
        warden = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", str(WARDEN), jsonio.dumps(orders)),
            env=dict(plan.environment),
            cwd=plan.working_folder,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
        )
        return cls(plan, warden)

    @property
    def output(self) -> str:
        """The end of what it wrote, from the start of a line: half a secret could not be masked."""
        lines = self._output.partition(b"\n")[2] if self._is_output_cut else self._output
        # Without the folder, which is new each time, the same crash reads the same.
        return jsonio.clean_text(lines.decode(errors="replace")).replace(f"{self._plan.working_folder}/", "")

    async def stop(self) -> None:
        cast(asyncio.StreamWriter, self._warden.stdin).close()
        await asyncio.shield(self.ending)

    async def _watch(self) -> str:
        reading = spawn(self._keep_output())
        ending = await cast(asyncio.StreamReader, self._warden.stdout).read()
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
        while chunk := await cast(asyncio.StreamReader, self._warden.stderr).read(1 << 16):
            self._is_output_cut |= len(self._output) + len(chunk) > KEPT_OUTPUT_BYTES
            self._output = (self._output + chunk)[-KEPT_OUTPUT_BYTES:]
            # A program that floods its output then waits for the pipe, and not the streams for it.
            await asyncio.sleep(0.005)
