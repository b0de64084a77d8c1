"""Finds or installs outside servers, and runs them on loopback with throwaway data."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from tests.support.server import eventually, free_port
from tests.support.system import apt_install


def find_program(name, package, *other_places):
    def look():
        return shutil.which(name, path=os.pathsep.join([*other_places_now(), os.environ["PATH"]]))

    def other_places_now():
        return [str(path) for place in other_places for path in sorted(Path("/").glob(place), reverse=True)]

    if not look():
        apt_install(package)
    assert look(), f"Install {package}, so that {name} is on PATH."
    return Path(look())


def conda_programs(name, *packages):
    """The folder of programs of an environment from conda-forge, made in the user's cache on first use."""
    prefix = user_cache_path("chat-switchboard-tests") / name
    if not (finished := prefix / ".installed").exists():
        conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        assert conda, f"Put micromamba on PATH, so that {name} can be installed."
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run([conda, "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
        finished.touch()
    return prefix / "bin"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def daemons(folder):
    """Yield a function that starts a program, whose output goes to the folder. All are killed at the end."""
    started = []

    def start(*command):
        with (folder / f"{Path(command[0]).name}.out").open("a") as output:
            started.append(subprocess.Popen(command, cwd=folder, stdout=output, stderr=output))
        return started[-1]

    try:
        yield start
    finally:
        for process in reversed(started):
            process.kill()
            process.wait()


class Running:
    def __init__(self, command, is_ready, url, options):
        self._command, self._is_ready, self._options, self.url = command, is_ready, options, url

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, **quiet, **self._options)
        eventually(self._is_ready, 60)

    def crash_and_restart(self):
        # PostgreSQL takes this one as "stop at once", and recovers from its log. Redis just dies.
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        time.sleep(1)
        self.start()


@contextmanager
def running(command, is_ready, url=None, **options):
    program = Running(command, is_ready, url, options)
    try:
        program.start()
        yield program
    finally:
        # PostgreSQL takes this one as "do not wait for clients".
        program.process.send_signal(signal.SIGINT)
        program.process.wait()


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def postgres():
    """Its `url` has no database name."""
    programs = find_program("initdb", "postgresql", "usr/lib/postgresql/*/bin").parent
    port = str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        as_owner = {"cwd": folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to run as
            shutil.chown(folder, "nobody")
            as_owner["user"] = "nobody"
        initdb = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **as_owner)
        address = ["-h", "127.0.0.1", "-p", port]
        serve = [programs / "postgres", "-D", "data", "-k", folder, *address]
        url = f"postgres://postgres@127.0.0.1:{port}"
        with running(serve, lambda: succeeds(programs / "pg_isready", *address), url, **as_owner) as program:
            yield program


@contextmanager
def redis():
    program, port = find_program("redis-server", "redis-server"), str(free_port())
    serve = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(serve, lambda: is_listening(int(port)), f"redis://127.0.0.1:{port}") as server:
        yield server
