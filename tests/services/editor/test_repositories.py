"""The Editor on a real Gitea, and on a stand-in for GitHub."""

import base64
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.bundled

PICTURE = bytes(range(256)) * 4
LINES = "".join(f"line {number}\n" for number in range(1, 10))
BROKEN = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "from calc import add\n\nassert add(2, 3) == 5, 'add is wrong'\nprint('passed')\n",
    "test.sh": "#!/bin/sh\nPYTHONPATH=. python3 tests/test_calc.py\n",
    # The archive then lacks the tests, which must be fetched one by one.
    ".gitattributes": "tests export-ignore\n",
    "latest": Path("docs/页 29.md"),
    **{f"docs/页 {number}.md": f"Page {number}\n" for number in range(30)},
}


@pytest.mark.usefixtures("runner")
def test_the_model_fixes_a_failing_test_and_a_clone_shows_that_commit(editor, forge, repository):
    checkout, received, replies = repository(BROKEN), [], []
    editor.page.on("requestfinished", lambda request: "/api/" in request.url and replies.append(request))
    editor.page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame))
    )
    editor.start().open_repository(forge, checkout.name)

    listed, failed, found, read, _, diff = editor.use(
        ("list_files", {}),
        ("run_command", {"command": "cat latest; ./test.sh"}),
        ("search_files", {"text": "add(", "path": "*.py"}),
        ("read_file", {"path": "calc.py"}),
        ("search_replace", {"path": "calc.py", "search": "a - b", "replace": "a + b"}),
        ("git_diff", {}),
    )
    assert listed.splitlines() == sorted(BROKEN)
    assert failed.startswith("Exit code 1.\nPage 29\n")
    assert "add is wrong" in failed
    assert [line.split(": ")[0] for line in sorted(found.splitlines())] == [
        "calc.py:1",
        "tests/test_calc.py:3",
    ]
    assert read == BROKEN["calc.py"]
    assert "-    return a - b\n+    return a + b\n" in diff

    assert editor.use(("run_command", {"command": "./test.sh"})) == ["Exit code 0.\npassed\n"]
    assert "accept or reject" in editor.use(("git_commit", {"message": "Too soon", "branch": "main"}))[0]
    expect(editor.code.locator(".cm-deletedLine")).to_have_text("    return a - b")
    editor.tab.check_accessibility()
    editor.button("Accept").click()
    misnamed, committed = editor.use(
        ("git_commit", {"message": "Fix add", "branch": "draft"}),
        ("git_commit", {"message": "Fix add", "branch": "main"}),
    )
    assert "the open branch is main, not draft" in misnamed

    clone = checkout.clone()
    assert clone.subjects == ["Fix add", "Start"]
    assert committed == f"Committed {clone.lines('rev-parse', 'HEAD')[0][:7]} to main."
    assert clone.lines("diff", "--name-status", "HEAD^") == ["M\tcalc.py"]
    assert clone["calc.py"] == b"def add(a, b):\n    return a + b\n"
    expect(editor.changes).to_have_count(0)

    responses = [request.response() for request in list(replies)]
    received += [each.text() for each in responses if each.status != 204]
    relayed = [each.json() for each in responses if "/connections/" in each.url]
    received += [base64.b64decode(each["body_base64"]).decode("latin-1") for each in relayed]
    assert any(checkout.name in text for text in received[-len(relayed) :])
    assert not any(forge.token in text for text in [*received, editor.page.content()])


def test_one_commit_keeps_every_files_form_and_survives_a_reload(editor, forge, repository):
    checkout = repository(
        {
            "windows.txt": "\ufeffone\r\ntwo\r\n",
            "mixed.txt": "one\r\ntwo\nthree\r\n",
            "bin/run.sh": "echo one\n",
            "bin/old.sh": "echo old\n",
            "logo.bin": PICTURE,
            "latin.txt": "café".encode("latin-1"),
            "gone.txt": "gone\n",
            "文档/说明 #1 100%.md": "你好\n",
        }
    )
    editor.start().open_repository(forge, checkout.name)

    editor.append("windows.txt", "three\n")
    editor.append("mixed.txt", "four")
    editor.append("文档/说明 #1 100%.md", "再见")
    editor.open_file("logo.bin")
    expect(editor.code).to_contain_text("This is binary")
    editor.button("Rename the file").click()
    editor.tab.field("New path").fill("art/logo.bin")
    editor.button("Rename").click()
    with editor.page.expect_file_chooser() as chooser:
        editor.button("Add files from this device").click()
    chooser.value.set_files({"name": "new.bin", "mimeType": "image/png", "buffer": PICTURE[::-1]})
    told = editor.use(
        ("search_replace", {"path": "windows.txt", "search": "one\ntwo", "replace": "1\n2"}),
        ("write_file", {"path": "bin/run.sh", "content": "echo two\n"}),
        ("move_file", {"path": "bin/old.sh", "to": "bin/new.sh"}),
        ("search_replace", {"path": "bin/new.sh", "search": "old", "replace": "new"}),
        ("delete_file", {"path": "gone.txt"}),
        ("write_file", {"path": "latin.txt", "content": "x"}),
        ("write_file", {"path": "../outside", "content": "x"}),
    )
    assert told[-2:] == [
        "latin.txt is binary, or not UTF-8.",
        "“../outside” is not a path inside the project.",
    ]

    editor.reload()
    editor.button("Accept all").click()
    editor.commit("Change everything")
    expect(editor.code).to_contain_text("Committed")

    clone = checkout.clone()
    assert clone.subjects == ["Change everything", "Start"]
    assert {path: clone[path] for path in clone.lines("ls-files")} == {
        "windows.txt": "\ufeff1\r\n2\r\nthree\r\n".encode(),
        "mixed.txt": b"one\r\ntwo\nthree\r\nfour",
        "bin/run.sh": b"echo two\n",
        "bin/new.sh": b"echo new\n",
        "art/logo.bin": PICTURE,
        "art/new.bin": PICTURE[::-1],
        "latin.txt": b"caf\xe9",
        "文档/说明 #1 100%.md": "你好\n再见".encode(),
    }
    executable = [line.split("\t")[1] for line in clone.lines("ls-files", "-s") if line.startswith("100755")]
    assert executable == ["bin/new.sh", "bin/run.sh"]
    expect(editor.changes).to_have_count(0)


def test_a_moved_branch_is_never_overwritten(editor, forge, repository):
    checkout = repository({"a.txt": LINES, "b.txt": LINES})
    editor.start().open_repository(forge, checkout.name)
    editor.append("a.txt", "mine")
    editor.append("b.txt", "mine")
    checkout.push({"a.txt": f"theirs\n{LINES}", "b.txt": f"{LINES}theirs"})

    editor.commit("Mine")
    expect(editor.tab.dialog).to_contain_text("main has changed since it was opened")
    editor.button("Cancel").click()
    editor.button("Pull").click()
    expect(editor.text).to_contain_text("<<<<<<< yoursmine=======theirs>>>>>>> theirs")
    assert "b.txt has a conflict" in editor.use(("git_commit", {"message": "Mine", "branch": "main"}))[0]
    editor.text.fill("both\n")
    editor.button("Mark resolved").click()

    checkout.push({"a.txt": "again\n"}, "Again")
    editor.commit("Mine\n\nWith reasons.", new_branch="fix/both")
    expect(editor.code.get_by_role("link", name="See the pull request")).to_be_visible()

    assert checkout.clone().subjects == ["Again", "From a colleague", "Start"]
    branch = checkout.clone("fix/both")
    assert branch.subjects == ["Mine", "From a colleague", "Start"]
    assert (branch["a.txt"].decode(), branch["b.txt"]) == (f"theirs\n{LINES}mine", b"both\n")
    assert forge.pulls(checkout.name) == [("Mine", "fix/both", "main")]

    editor.append("b.txt", "more")
    editor.use(("git_commit", {"message": "More", "branch": "fix/more", "is_new": True}))
    expect(editor.code).to_contain_text("to fix/more.")
    assert checkout.clone("fix/more").subjects[:2] == ["More", "Mine"]


@pytest.mark.parametrize("forge", ["github"], indirect=True)
def test_a_push_during_the_commit_wins(editor, forge, repository, monkeypatch):
    checkout = repository({"a.txt": LINES})
    editor.start().open_repository(forge, checkout.name).append("a.txt", "mine")
    monkeypatch.setattr(forge, "before_update", lambda: checkout.push({"b.txt": "theirs"}))

    editor.commit("Mine")

    expect(editor.tab.dialog).to_contain_text("main has changed since it was opened")
    assert checkout.clone().subjects == ["From a colleague", "Start"]
    expect(editor.changes).to_have_count(1)


def test_an_empty_repository_takes_its_first_commit(editor, forge, repository):
    checkout = repository({})
    editor.start().open_repository(forge, checkout.name)
    expect(editor.files).to_have_text("No files yet.")

    editor.create_file("README.md", "Hello")
    editor.create_file("src/é.txt", "")
    editor.commit("First")

    expect(editor.code).to_contain_text("Committed")
    clone = checkout.clone()
    assert {path: clone[path] for path in clone.lines("ls-files")} == {
        "README.md": b"Hello",
        "src/é.txt": b"",
    }
    expect(editor.changes).to_have_count(0)
