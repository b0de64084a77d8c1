"""MCP servers, as an admin adds them and a model calls them."""

import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil

from tests.support.client import ok
from tests.support.model import calls, says
from tests.support.server import eventually, free_port

PROGRAM = Path(__file__).parents[1] / "extensions" / "mcp" / "program.py"
STDIO = {"command": sys.executable, "args": [str(PROGRAM), "stdio"]}


class Remote:
    """A server on loopback. `command` makes its command line from its port."""

    def __init__(self, command, environment=lambda port: None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self._command, self._environment = command(str(self.port)), environment(str(self.port))

    def start(self):
        self._process = subprocess.Popen(self._command, env=self._environment, stdout=subprocess.DEVNULL)
        eventually(self._is_listening, 60)
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def remote(*protection):
    return Remote(lambda port: [sys.executable, PROGRAM, "http", port, *protection])


def paste(admin, config, **fields):
    return admin.post("admin/mcp-servers", json={"config": config, **fields}, timeout=120)


def add_server(admin, config):
    """Add it, approve its tools and offer it to all. Return the extension's id."""
    (added,) = ok(paste(admin, config, name=f"test-{uuid.uuid4().hex[:8]}", approve=True))["results"]
    ok(admin.put(f"admin/extensions/{added['id']}", json={"is_for_everyone": True}))
    return added["id"]


def call(user, model, tool, **arguments):
    """Have the model call a tool, allow it if asked, and return the call with its result."""
    model.script(calls(tool, arguments), says("Done."))
    answer = user.ask(user.new_chat(), "Go", model.id)
    if answer["status"] == "awaiting_approval":
        ok(user.decide(answer["parts"][0], "once"))
        answer = user.wait_for(answer["id"], lambda message: message["status"] == "complete")
    return answer["parts"][0]


def offered(user, model):
    """The tools that the model is shown, by name."""
    model.script(says("Hello."))
    user.ask(user.new_chat(), "Hello", model.id)
    return {each["function"]["name"]: each["function"] for each in model.requests[-1].get("tools", [])}


def pending(admin, extension):
    releases = ok(admin.get(f"admin/extensions/{extension}"))["releases"]
    return [each["digest"] for each in releases if each["review"] == "pending"]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
