"""Finds out at install, in a worker of its own, whether a script loads and keeps its manifest's promises."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

from extensions import hooks
from extensions.errors import InvalidPackage
from extensions.manifest import Manifest
from extensions.runtimes.starlark.script import Script, promised
from extensions.runtimes.starlark.worker import ScriptError, Worker

MAX_SCRIPT_BYTES = 1 << 20
# `serve --watch` checks its folder every second. Not for good, since a timeout may be the machine's fault.
REMEMBER_SECONDS = 30


class InvalidScript(InvalidPackage):
    def __init__(self, error: ScriptError) -> None:
        super().__init__(str(error))
        self.line, self.column = error.line, error.column


def check(manifest: Manifest, content: bytes) -> None:
    if len(content) > MAX_SCRIPT_BYTES:
        raise InvalidPackage(f"{manifest.entry} is larger than {MAX_SCRIPT_BYTES >> 20} MiB.")
    defined = _functions_in(Script.of(manifest, content), time.monotonic() // REMEMBER_SECONDS)
    if isinstance(defined, ScriptError):
        raise InvalidScript(defined)
    if problems := [*_broken_promises(manifest, defined), *hooks.never_called(manifest)]:
        raise InvalidPackage("\n".join(problems))


@lru_cache(8)
def _functions_in(script: Script, _period: float) -> list[str] | ScriptError:
    async def load() -> list[str] | ScriptError:
        try:
            worker = await Worker(script).start()
        except ScriptError as error:
            return error
        worker.kill()
        return worker.defined

    # On a loop and thread of its own, since the caller may be a command, a view or a database function.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, load()).result()


def _broken_promises(manifest: Manifest, defined: list[str]) -> Iterator[str]:
    promises = promised(manifest)
    for what, function in promises:
        if function not in defined:
            argument = "args" if what.startswith("The tool") else "event"
            yield f"{what} needs “def {function}(ctx, {argument}):” in {manifest.entry}."
    for function, count in Counter(function for _, function in promises).items():
        if count > 1:
            yield f"{count} tools or hooks would share the function {function}. Rename one."
