"""`serve --workers`: keeps several processes serving one listening socket."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time

logger = logging.getLogger(__name__)

INHERITANCE = "SWITCHBOARD_WORKER"
# A worker that cannot start is not started again in a tight loop.
RESTART_SECONDS = 1


def inheritance() -> tuple[socket.socket, int] | None:
    """If this process is a worker: the socket to serve, and its supervisor's process id."""
    if not (numbers := os.environ.pop(INHERITANCE, None)):
        return None
    descriptor, supervisor = map(int, numbers.split())
    # Or this worker's own children would keep the port open after it.
    os.set_inheritable(descriptor, False)
    return socket.socket(fileno=descriptor), supervisor


def supervise(listener: socket.socket, count: int) -> None:
    """Return once a signal has come, and every worker has stopped as that signal asks."""
    workers: list[subprocess.Popen[bytes]] = []
    signals: list[int] = []

    def pass_on(number: int, _: object) -> None:
        signals.append(number)
        for worker in workers:
            worker.send_signal(number)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, pass_on)
    workers += (_start(listener) for _ in range(count))
    while not signals:
        for place, worker in enumerate(workers):
            if worker.poll() is not None and not signals:
                logger.error(
                    "Worker %s ended with status %s, and is replaced.", worker.pid, worker.returncode
                )
                workers[place] = _start(listener)
                time.sleep(RESTART_SECONDS)
        time.sleep(0.05)
    listener.close()
    for worker in workers:
        # One that was being started has missed the signal.
        worker.send_signal(signals[-1])
    for worker in workers:
        worker.wait()


def _start(listener: socket.socket) -> subprocess.Popen[bytes]:
    environment = os.environ | {INHERITANCE: f"{listener.fileno()} {os.getpid()}"}
    return subprocess.Popen(
        [sys.executable, sys.argv[0], "serve"], env=environment, pass_fds=[listener.fileno()]
    )
