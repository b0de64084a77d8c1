import os
import subprocess
import sys

import pytest

from tests.services import programs
from tests.support.server import ROOT


@pytest.fixture(scope="module")
def postgres():
    with programs.postgres() as server:
        yield server.url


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
