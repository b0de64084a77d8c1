"""Times the Editor on a real Gitea: `.venv/bin/pytest -s tests/benchmarks/editor.py`."""

import random
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.services.editor import forges
from tests.services.editor.conftest import *  # noqa: F403

PATIENCE = 300_000


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with forges.gitea(tmp_path_factory.mktemp("gitea")) as forge:
        yield forge


def project_of(count):
    """About 4 kB a file."""
    seeded = random.Random(1)
    words = ["".join(seeded.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(600)]
    lines = [" ".join(seeded.choices(words, k=6)) + "\n" for _ in range(5000)]
    return {
        f"part{n % 40}/unit{n % 997}/file{n}.py": f"# file {n}\n" + "".join(seeded.choices(lines, k=85))
        for n in range(count)
    }


def timer(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    def busy():
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    @contextmanager
    def timed(label):
        started, was_busy = time.monotonic(), busy()
        yield
        print(f"\n{label:32}{time.monotonic() - started:6.2f} s, page CPU {busy() - was_busy:5.2f} s", end="")

    return timed


@pytest.mark.usefixtures("runner")
@pytest.mark.parametrize("forge", ["gitea"], indirect=True)
@pytest.mark.parametrize("count", [2000, 20_000])
def test_time(editor, forge, repository, server, count):
    checkout, path = repository(project_of(count)), "part7/unit7/file7.py"
    editor.start().open_repository(forge, checkout.name, PATIENCE)
    timed = timer(editor.page)

    def run(command):
        editor.tab.field("Command").fill(command)
        editor.tab.field("Command").press("Enter")
        expect(editor.code.get_by_text(f"$ {command}")).to_be_visible()
        expect(editor.code.get_by_text("Exit code 0.")).to_be_visible(timeout=PATIENCE)

    with timed(f"Reload with {count:,} files"):
        editor.page.reload()
        expect(editor.files).to_be_visible(timeout=PATIENCE)
    with timed("Find a file, and type 100 keys"):
        editor.append(path, "x" * 100)
    for label in ("First search", "Next search"):
        with timed(label):
            assert (
                editor.use(("search_files", {"text": "# file 1999"}))[0].count("\n") == count // 20_000 * 10
            )
    with timed("First command"):
        run(f"test $(find . -type f | wc -l) = {count}")
    with timed("Next command"):
        run(f"grep xxxxx {path}")
    with timed("Commit"):
        editor.commit("One file")
        expect(editor.code).to_contain_text("Committed", timeout=PATIENCE)
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    print("\nThe server's peak memory:", re.search(r"VmHWM:\s+(.*)", status)[1])
