"""The runner's confinement, through the calls that the Editor makes."""

import base64
import hashlib
import io
import json
import socket
import tarfile
import uuid

import psutil
import pytest

from tests.support.client import Client, ok
from tests.support.server import eventually

pytestmark = pytest.mark.bundled


def layer_of(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Runner:
    def __init__(self, user):
        self.socket, self.layers = user.socket(), []

    def start(self, tool, **args):
        call = {"id": uuid.uuid4().hex, "caller": "editor", "extension": "runner", "tool": tool, "args": args}
        self.socket.send("tool.invoke", **call)

    def outcome(self):
        outcome = self.socket.expect("tool.invoked")
        return outcome.get("error") or json.loads(outcome["result"])

    def store(self, *layers):
        for layer in map(layer_of, layers):
            self.layers.append(name := hashlib.sha1(layer).hexdigest())
            self.start("store", layer=name, offset=0, base64=base64.b64encode(layer).decode(), last=True)
            assert self.outcome() == {}
        return self

    def run(self, command, removed=()):
        self.start("run", id="one", layers=self.layers, removed=list(removed), command=command)
        return self.outcome()


def is_running(marker):
    return any(marker in (each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"]))


def test_a_command_sees_a_copy_and_nothing_of_the_server(server, user, stranger, runner):
    (server.folder / "shown.txt").write_text("shown\n")
    server.folder.chmod(0o755)
    runner(folders=str(server.folder))
    mine = Runner(user).store({"a": b"old\n", "b": b"b\n", "c": b"c\n"}, {"a": b"new\n"})

    assert mine.run("cat *; rm c", removed=["b"])["output"] == "new\nc\n"
    assert mine.run("ls")["output"] == "a\nb\nc\n"
    assert mine.run(f"cat {server.folder}/shown.txt; ls -A {server.data_dir}")["output"] == "shown\n"
    assert mine.run("ls /etc")["output"].split() == ["alternatives", "ld.so.cache"]
    assert "SWITCHBOARD" not in mine.run("env; cat /proc/*/environ")["output"]
    assert mine.run("touch /x /usr/bin/x /dev/x")["output"].count("Read-only file system") == 3
    with socket.create_server(("127.0.0.1", 0)) as listener:
        refused = mine.run(f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
    assert "Connection refused" in refused["output"]

    theirs = Runner(stranger)
    theirs.layers = mine.layers
    assert theirs.run("ls") == {"missing": mine.layers}


def test_each_limit_ends_a_command(user, runner):
    runner(memory_mb=64, processes=20, disk_mb=4)
    mine, marker = Runner(user).store({}, {"a": b""}), f"600.{uuid.uuid4().int % 10**9}"
    hold = "python3 -c 'import time; held = b\"x\" * (40 << 20); time.sleep(60)'"
    forks = "import os, time\nfor n in range(50):\n  os.fork() or time.sleep(60)"

    assert "64 MiB of memory" in mine.run(f"{hold} & {hold} & wait")["stopped"]
    assert "BlockingIOError" in mine.run(f"python3 -c '{forks}'")["output"]
    assert "No space left" in mine.run("for n in 1 2 3; do head -c 2M /dev/zero > $n; done")["output"]
    flood = mine.run("echo first; yes")
    assert "printing" in flood["stopped"]
    assert flood["output"].startswith("first\n")
    assert len(flood["output"]) < 20_000

    mine.start("run", id="one", layers=mine.layers, removed=[], command=f"sleep {marker}")
    eventually(lambda: is_running(marker))
    mine.start("stop", id="one")
    assert {"exit_code": None, "stopped": "It was stopped.", "output": ""} in [mine.outcome(), mine.outcome()]

    runner(seconds=0.5)
    assert mine.run(f"setsid sleep {marker} & sleep 60")["stopped"] == "It was stopped after 0.5 s."
    eventually(lambda: not is_running(marker))


def test_without_bubblewrap_it_says_so_and_runs_nothing(new_server, tmp_path):
    server = new_server(PATH=str(tmp_path))
    admin = Client(server.url, server.run("create_token", "ada", "--create-user", "--admin").stdout.strip())
    ok(admin.put("admin/extensions/runner", json={"is_enabled": True}))

    told = Runner(admin).store({}, {}).run(f"echo > {tmp_path}/ran")

    admin.close()
    assert "bubblewrap is not installed" in told
    assert not (tmp_path / "ran").exists()
