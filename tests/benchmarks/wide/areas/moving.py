"""Moving in with 9,500 messages from ChatGPT, taking them out again, and leaving."""

from functools import partial

from tests.benchmarks.imports import bring, write_export
from tests.support.client import ok


def run(bench):
    user, export = bench.user, bench.server.folder / "export.zip"
    messages, _ = write_export(export, 9500 * bench.scale, 0, 100)
    timed = partial(bench.time, door="REST", size=f"{messages:,} messages", repeats=1)

    def upload(new):
        assert bring(user, export) == new

    def command():
        printed = bench.server.run("import_chats", "admin", export, timeout=None).stdout
        assert f"New messages: {messages}" in printed

    def archive():
        with user.stream("GET", "me/archive") as response:
            assert sum(map(len, response.raise_for_status().iter_raw())) > messages

    timed("Import", work=partial(upload, messages))
    timed("Import the same again", work=partial(upload, 0))
    timed("Download the archive", work=archive)
    timed("Delete the account", work=lambda: ok(user.post("me/deletion", json={"password": user.password})))
    timed("Import", door="Command", work=command)
