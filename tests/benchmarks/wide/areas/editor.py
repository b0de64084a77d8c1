"""The Editor and its runner, on a repository in a real Gitea."""

import itertools
import random
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.wide.person import enable, person_at
from tests.services.editor import forges
from tests.services.programs import find_program
from tests.support.client import ok

MODE, TREE, FIND = "/m/editor/editor", 'nav[aria-label="Files"] button', "Find a file or text"
SMALL, LARGE = "part7/unit7/file7.py", "large.py"


def project_of(count):
    """About 4 kB a file, and one that has a line for every two of those."""
    seeded = random.Random(1)
    words = ["".join(seeded.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(600)]
    lines = ["{} = {}({}, {}, {})\n".format(*seeded.choices(words, k=5)) for _ in range(5000)]
    files = {
        f"part{n % 40}/unit{n % 997}/file{n}.py": f"# file {n}.\n" + "".join(seeded.choices(lines, k=90))
        for n in range(count - 1)
    }
    return files | {LARGE: "# A large file\n" + "".join(seeded.choices(lines, k=count // 2))}


def push(forge, folder, files):
    """Through git's importer, since writing and adding each file would take longer than all the timings."""
    entries = (f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    commit = "commit refs/heads/main\ncommitter Ada <ada@example.org> 0 +0000\ndata 5\nStart\n"
    forges.git(folder, "init", "--bare", "pushed")
    git = partial(forges.git, folder / "pushed", "-c", "core.compression=1", "-c", "pack.window=0")
    git("fast-import", "--depth=0", input=(commit + "".join(entries)).encode())
    git("push", forge.create("project"), "main")
    forge.wait_for("project")


def run(bench):
    count = 2000 * bench.scale
    find_program("bwrap", "bubblewrap")
    with tempfile.TemporaryDirectory() as folder, forges.gitea(Path(folder)) as forge:
        push(forge, Path(folder), project_of(count))
        enable(bench, "editor", gitea_url=forge.url)
        enable(bench, "runner")
        ok(bench.user.post("extensions/editor/settings", json={"settings": {"gitea_token": forge.token}}))
        with person_at(bench) as person:
            for steps in (browse, edit, run_and_commit):
                steps(partial(timed, bench, f"{count:,} files"), person, count)


def timed(bench, size, feature, door, work, repeats=1):
    bench.time(f"Editor: {feature}", door, size, work, repeats)


def browse(timed, person, count):
    person.visits(MODE, ".ed-choice")
    person.page.get_by_role("button", name="Gitea").click()
    person.field("Repository").fill("ada/project")
    timed("open a repository", "Page", lambda: person.clicks("Open", TREE))
    timed("reload", "Page", lambda: person.visits(MODE, TREE))

    def expand():
        person.page.locator(TREE, has_text="part7").click()
        return person.sees(TREE, "unit7")

    timed("expand a folder", "Page", expand)
    person.field(FIND).focus()
    timed("find a file, a key", "Page", lambda: person.types("unit7/file7."))
    for label, text in [("first search", "# file 1998."), ("next search", "# file 1997.")]:
        timed(label, "Page", partial(person.enters, FIND, text, ".ed-match", text))
    timed("list_files", "Tool", lambda: person.has_model_call("list_files", f"{count} files"), 3)
    search = partial(person.has_model_call, "search_files", "file1996.py:1", text="# file 1996.")
    timed("search_files", "Tool", search, 3)


def edit(timed, person, count):
    def open_file(path, opening):
        person.field(FIND).fill(path)
        person.page.locator(f'[aria-label="Found"] [title="{path}"]').click()
        return person.sees(".cm-content", opening)

    for kind, path, opening in [("a large file", LARGE, "# A large file"), ("a file", SMALL, "# file 7.")]:
        timed(f"open {kind}", "Page", partial(open_file, path, opening))
        person.field(FIND).clear()
        person.page.locator(".cm-content").press("ControlOrMeta+End")
        timed(f"type in {kind}, a key", "Page", lambda: person.types("# the tide comes in"))
    names = (f"new/file{n}.py" for n in itertools.count())
    timed(
        "write_file",
        "Tool",
        lambda: person.has_model_call("write_file", "Proposed", path=next(names), content="pass\n"),
        3,
    )
    person.clicks("Accept all", ".ed-changes li", "", 5)
    timed("git_diff", "Tool", lambda: person.has_model_call("git_diff", "+# the tide comes in"), 3)


def run_and_commit(timed, person, count):
    command = f"test $(find . -type f | wc -l) = {count + 3}"
    timed("first command", "Page", lambda: person.enters("Command", command, ".ed-output", "Exit code 0"))
    grep = partial(person.has_model_call, "run_command", "Exit code 0", is_asked=True)
    timed("run_command", "Tool", lambda: grep(command=f"grep tide {SMALL}"))
    person.clicks("Commit…", "dialog")
    person.field("Commit message").fill("Five files")
    timed("commit", "Page", lambda: person.clicks("Commit to main", "[role=status]", "Committed"))
