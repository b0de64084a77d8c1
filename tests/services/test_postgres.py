import os
import subprocess
import sys

import pytest

from tests.services import programs
from tests.support.server import ROOT

# Their subject is a wire format, a file's format or a child process, which no database changes.
NOT_ABOUT_STORAGE = [
    *(f"chat/providers/test_{name}.py" for name in ("conformance", "requests", "responses", "commandcode")),
    *(f"chat/gateway/test_{name}.py" for name in ("messages", "translation", "round_trips")),
    *(f"extensions/sidecar/test_{name}.py" for name in ("supervision", "calls", "web_search")),
    *(f"extensions/mcp/test_{name}.py" for name in ("calls", "apps")),
    "chat/files/test_extraction.py",
    "extensions/starlark/test_limits.py",
    "extensions/test_authoring.py",
    "security/test_bounds.py",
    "docs",
]


@pytest.fixture(scope="module")
def postgres():
    with programs.postgres() as server:
        yield server.url


def test_the_servers_tests_pass_on_postgresql(postgres):
    elsewhere = [
        f"--ignore=tests/{path}" for path in ("services", "browser", "packaging", *NOT_ABOUT_STORAGE)
    ]

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--numprocesses=2", "--dist=loadfile", *elsewhere],
        cwd=ROOT,
        env=os.environ | {"TEST_POSTGRES_URL": postgres},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout[-20_000:]
