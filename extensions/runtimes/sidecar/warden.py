"""Runs one program, and ends it once the server closes its end of a socket, as even a killed server does.

A script of its own, without Django. Its one argument is JSON, with `command`, `cleanup`, `folder` and that
socket's descriptor, `lifeline`, to which it writes how the program ended. It leads a process group, which
the program and its children share, and the program takes over its standard streams.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

GRACE_SECONDS = 2
CLEANUP_SECONDS = 30


def run(command: list[str], lifeline: int) -> str:
    is_over = threading.Event()
    try:
        program = subprocess.Popen(command)
    except OSError as error:
        return f"{command[0]} could not be started: {error.strerror}."

    def watch(wait: Callable[[], object]) -> None:
        with suppress(OSError):
            wait()
        is_over.set()

    for wait in (program.wait, lambda: os.read(lifeline, 1)):
        threading.Thread(target=watch, args=[wait], daemon=True).start()
    is_over.wait()
    os.killpg(0, signal.SIGTERM)
    try:
        status = program.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        program.kill()
        status = program.wait()
    return f"It exited with status {status}." if status >= 0 else f"It was ended by signal {-status}."


def main() -> None:
    plan = json.loads(sys.argv[1])
    # A handler, because the program would inherit "ignore".
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        ending = run(plan["command"], plan["lifeline"])
        if plan["cleanup"]:
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(plan["cleanup"], capture_output=True, timeout=CLEANUP_SECONDS)
        shutil.rmtree(plan["folder"], ignore_errors=True)
        os.write(plan["lifeline"], ending.encode())
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
