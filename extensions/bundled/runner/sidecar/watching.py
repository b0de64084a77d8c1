"""Runs one command in its sandbox, and ends it when it passes a limit."""

import asyncio
import os
import re
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any, BinaryIO

from .sandbox import Limits, command_line

KEPT_HEAD, KEPT_TAIL, MAX_OUTPUT = 4_000, 12_000, 16 << 20
WATCH_INTERVAL = 0.1
NOBODY = 65534


class Output:
    """The beginning and the end of what a command prints."""

    def __init__(self) -> None:
        self.size, self._head, self._tail = 0, b"", b""

    async def read(self, stream: asyncio.StreamReader) -> None:
        while piece := await stream.read(1 << 16):
            self.size += len(piece)
            room = KEPT_HEAD - len(self._head)
            self._head += piece[:room]
            self._tail = (self._tail + piece[room:])[-KEPT_TAIL:]

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out]\n".encode() if left_out else b""
        text = (self._head + gap + self._tail).decode(errors="replace")
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]", "", text)


async def run_command(
    command: str, layers: list[BinaryIO], removed: list[str], limits: Limits, stopping: asyncio.Event
) -> dict[str, Any]:
    process = await _start(command, layers, removed, limits)
    assert process.stdout
    output, deadline, stopped = Output(), time.monotonic() + limits.seconds, None
    ending = asyncio.gather(output.read(process.stdout), process.wait())
    try:
        while not stopped and not (await asyncio.wait([ending], timeout=WATCH_INTERVAL))[0]:
            if stopping.is_set():
                stopped = "It was stopped."
            elif time.monotonic() > deadline:
                stopped = f"It was stopped after {limits.seconds:g} s."
            elif output.size > MAX_OUTPUT:
                stopped = f"It was stopped for printing more than {MAX_OUTPUT >> 20} MiB."
            elif _memory_below(process.pid) > limits.memory_mb << 20:
                stopped = f"It was stopped for using more than {limits.memory_mb} MiB of memory."
    finally:
        # Everything in the sandbox dies with bubblewrap.
        with suppress(ProcessLookupError):
            process.kill()
        await ending
    return {"exit_code": None if stopped else process.returncode, "stopped": stopped, "output": output.text()}


async def _start(
    command: str, layers: list[BinaryIO], removed: list[str], limits: Limits
) -> asyncio.subprocess.Process:
    # The kernel does not limit root's processes.
    identity: dict[str, Any] = {} if os.geteuid() else {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    with tempfile.TemporaryFile() as listing:
        listing.write("\0".join(removed).encode(errors="replace"))
        listing.seek(0)
        given = [file.fileno() for file in (*layers, listing)]
        return await asyncio.create_subprocess_exec(
            *command_line(command, given, limits),
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            pass_fds=given,
            # bubblewrap is process 1 inside, where its own environment can be read.
            env={},
            cwd="/",
            **identity,
        )


def _memory_below(root: int) -> int:
    children, memory = defaultdict(list), {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            status = (folder / "status").read_bytes()
            fields = dict(re.findall(rb"^(PPid|RssAnon|RssShmem|VmSwap):\s+(\d+)", status, re.MULTILINE))
            children[int(fields.pop(b"PPid", 0))].append(pid := int(folder.name))
            memory[pid] = sum(map(int, fields.values())) << 10
    family = [root]
    for pid in family:
        family += children.pop(pid, [])
    return sum(memory.get(pid, 0) for pid in family)
