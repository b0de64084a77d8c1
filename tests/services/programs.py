"""Finds or installs outside servers, and runs them on loopback with throwaway data."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def running(command, is_ready, **options):
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            eventually(is_ready, 60)
            yield
        finally:
            # PostgreSQL takes this one as "do not wait for clients".
            process.send_signal(signal.SIGINT)


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


@contextmanager
def postgres():
    """Yield a URL without a database name."""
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
        with running(serve, lambda: succeeds(programs / "pg_isready", *address), **as_owner):
            yield f"postgres://postgres@127.0.0.1:{port}"


@contextmanager
def redis():
    program, port = find_program("redis-server", "redis-server"), str(free_port())
    serve = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(serve, lambda: succeeds(program.with_name("redis-cli"), "-p", port, "ping")):
        yield f"redis://127.0.0.1:{port}"
