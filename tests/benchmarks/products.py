"""Starts each product on core 0 with empty data, forwarding to the scripted model."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

from tests.benchmarks import doors, installs, open_webui
from tests.support.server import CHECKOUT, Server, eventually

UPSTREAM_PORT = 18100
OURS, OPEN_WEBUI, LITELLM = "Switchboard", "Open WebUI", "LiteLLM"
HERE = Path(__file__).parent


@dataclass
class Running:
    pid: int
    first_start_s: float
    # Each takes an HTTP session and returns an `ask`, or a coroutine that does.
    doors: dict = field(default_factory=dict)
    server: Server | None = None
    install: Path | None = None
    tokens: list = field(default_factory=list)


@contextmanager
def load_on_core_1():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {1})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, trust_env=False).is_success


@contextmanager
def process(command, health_url):
    assert not answers(health_url), f"something else is serving {health_url}"
    started = time.monotonic()
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as child:
        try:
            eventually(lambda: child.poll() is not None or answers(health_url) or time.sleep(0.1), 300)
            log.seek(0)
            assert child.poll() is None, log.read().decode()
            yield Running(child.pid, time.monotonic() - started)
        finally:
            child.kill()


def upstream(port=UPSTREAM_PORT):
    return process(
        ["taskset", "-c", "1", sys.executable, HERE / "upstream.py", str(port)],
        f"http://127.0.0.1:{port}/v1/models",
    )


@contextmanager
def switchboard(users, install=None):
    """From the checkout, unless given an install."""
    with tempfile.TemporaryDirectory() as folder:
        program = ["taskset", "-c", "0", *([install / "bin" / "switchboard"] if install else CHECKOUT)]
        server = Server(folder, program=program, has_test_defaults=False)
        started = time.monotonic()
        try:
            url = server.start().url
            eventually(lambda: answers(f"{url}/healthz"))
            running = Running(server.process.pid, time.monotonic() - started, server=server, install=install)
            server.run(
                "add_provider",
                "bench",
                "--kind",
                "openai",
                "--base-url",
                f"http://127.0.0.1:{UPSTREAM_PORT}/v1",
            )
            running.tokens = tokens = server.run(
                "create_token", *(f"u{n}" for n in range(users)), "--create-user"
            ).stdout.split()
            running.doors = {
                "web": lambda http: doors.socket(http, url, tokens, "bench/"),
                "rest": lambda http: doors.rest(http, url, tokens, "bench/"),
                "v1": lambda http: doors.gateway(http, f"{url}/v1", tokens[0], "bench/"),
            }
            yield running
        finally:
            server.stop()
            sys.stderr.write(server.log if "Traceback" in server.log else "")


@contextmanager
def peer(name, health_url):
    install = installs.peer(name)
    with (
        tempfile.TemporaryDirectory() as folder,
        process([HERE / "peer.sh", name, install, folder], health_url) as running,
    ):
        running.install = install
        yield running


@contextmanager
def open_webui_peer(users):
    async def gateway(http):
        return doors.gateway(http, f"{open_webui.URL}/api/v1", await open_webui.admin_token(http))

    with peer("open-webui", f"{open_webui.URL}/health") as running:
        running.doors = {"web": lambda http: open_webui.web_chat(http, users), "v1": gateway}
        yield running


@contextmanager
def litellm_peer(_):
    url = "http://127.0.0.1:18120"
    with peer("litellm", f"{url}/health/liveliness") as running:
        running.doors = {"v1": lambda http: doors.gateway(http, f"{url}/v1", "sk-bench-0123456789abcdef")}
        yield running


PRODUCTS = {
    OURS: lambda users: switchboard(users, installs.switchboard()),
    OPEN_WEBUI: open_webui_peer,
    LITELLM: litellm_peer,
}
