"""The real server in a process of its own, as `manage.py serve` starts it."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.support.databases import ROOT, SQLITE, copy_sqlite_into

CHECKOUT = (sys.executable, ROOT / "manage.py")
# Only a test that fails waits this long, so it can allow for a machine that is swamped.
PATIENCE = 60


def eventually(check, seconds=PATIENCE):
    """Return the first true value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {seconds} s"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(
        self,
        folder,
        *,
        program=CHECKOUT,
        port=0,
        arguments=(),
        is_empty=False,
        has_test_defaults=True,
        **environment,
    ):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.program, self.port, self.arguments = list(program), port, arguments
        ours = ("PYTHONDONTWRITEBYTECODE", "SWITCHBOARD_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        defaults = {"SWITCHBOARD_DATA_DIR": str(self.data_dir), "SWITCHBOARD_STOP_SECONDS": "0"}
        if has_test_defaults:
            # Without retries, a scripted failure is the end of its turn.
            defaults["SWITCHBOARD_PROVIDER_RETRIES"] = "0"
        self.environment = inherited | defaults | environment
        self.process = None
        # Any other program is being tried for its own sake, and must migrate by itself.
        is_ordinary = (
            program == CHECKOUT and not {"DATABASE_URL", "SWITCHBOARD_DATA_DIR"} & environment.keys()
        )
        if is_ordinary and not is_empty and not (self.data_dir / SQLITE).exists():
            copy_sqlite_into(self.data_dir)
        self._log = self.folder / "server.log"

    def start(self):
        """Start, or start again on the same port."""
        with self._log.open("w") as log:
            command = [*self.program, "serve", "--port", str(self.port), *self.arguments]
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=subprocess.STDOUT
            )
        eventually(lambda: "is running at" in self.log or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log
        self.port = self.port or int(re.search(r"127\.0\.0\.1:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    @property
    def log(self):
        return self._log.read_text()

    @property
    def setup_link(self):
        return eventually(lambda: re.search(r"\S+/setup\?token=\S+", self.log))[0]

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.wait(PATIENCE)

    def run(self, *arguments, check=True, timeout=120, **environment):
        """Run a management command on this server's data."""
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment | environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert not check or done.returncode == 0, done.stderr
        return done
