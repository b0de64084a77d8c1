import os
import subprocess
import sys

import pytest

from tests.services import programs
from tests.support.client import Client, ok
from tests.support.databases import new_database
from tests.support.model import Gate, calls, says
from tests.support.packages import write_package
from tests.support.server import ROOT


@pytest.fixture(scope="module")
def postgres():
    with programs.postgres() as url:
        yield url


def test_the_servers_tests_pass_on_postgresql(postgres):
    elsewhere = [f"--ignore=tests/{folder}" for folder in ("services", "browser", "packaging")]

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--numprocesses=2", "--dist=loadfile", *elsewhere],
        cwd=ROOT,
        env=os.environ | {"TEST_POSTGRES_URL": postgres},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout[-20_000:]


def test_two_processes_share_a_turn_through_redis(postgres, new_server, model, monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_POSTGRES_URL", postgres)
    with programs.redis() as redis:
        shared = new_database() | {"REDIS_URL": redis, "SWITCHBOARD_DATA_DIR": str(tmp_path / "shared")}
        first, second = new_server(**shared), new_server(**shared)
        first.run(
            "add_provider",
            "p",
            "--kind",
            "openai",
            "--base-url",
            model.url,
            "--key-env",
            "KEY",
            KEY=model.key,
        )
        first.run("install_extension", write_package(tmp_path, id="ops", tools=[{"name": "look"}]))
        token = first.run("create_token", "someone", "--create-user").stdout.strip()
        here, there = Client(first.url, token), Client(second.url, token)
        tab = there.socket()
        tab.offer("ops", "look")
        model.script(calls("look"), [says("Seen"), Gate()])

        answer = here.socket().ask("Look", "p/scripted")
        tab.answer(tab.expect("tool.call.*"), result="from the other process")
        tab.expect("chat.message.delta", text="Seen")
        stopped = ok(there.post(f"messages/{answer['id']}/stop"))

        assert (stopped["status"], stopped["parts"][0]["result"]) == ("stopped", "from the other process")
        assert not list((tmp_path / "shared").glob("*.sqlite3"))
        assert "Traceback" not in first.log + second.log
