"""Each pair of files in released/ is a database as a release left it, and what that release answered."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.client import Client, ok
from tests.support.model import ScriptedModel, says
from tests.support.server import eventually

RELEASED = Path(__file__).with_name("released")


def is_within(old, new):
    """A reply may gain fields, and must keep those that it had."""
    if isinstance(old, dict):
        return all(name in new and is_within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new, strict=True))
    return old == new


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("*.sql")), ids=lambda path: path.stem)
@pytest.mark.parametrize("way", ["in place", "through a backup"])
def test_released_data_opens_whole(new_server, tmp_path, dump, way):
    released = json.loads(dump.with_suffix(".json").read_text())
    (folder := tmp_path / "released").mkdir()
    (folder / "secret_key").write_text(released["secret_key"])
    with (
        closing(ScriptedModel().start()) as model,
        closing(sqlite3.connect(folder / "switchboard.sqlite3")) as old,
    ):
        model.key = released["provider_key"]
        old.executescript(dump.read_text())
        old.executescript(f"UPDATE chat_provider SET base_url = '{model.anthropic_url}'")
        as_released = {"SWITCHBOARD_DATA_DIR": str(folder), "DATABASE_URL": ""}
        if way == "in place":
            server = new_server(**as_released)
            (copy,) = (folder / "before-upgrades").glob("*.sqlite3")
            with closing(sqlite3.connect(copy)) as before:
                assert before.execute(
                    "SELECT count(*) FROM django_migrations WHERE app = 'chat'"
                ).fetchone() == (1,)
        else:
            server = new_server(is_empty=True)
            server.run("backup", tmp_path / "backup.zip", **as_released)
            server.run("restore", tmp_path / "backup.zip")
            server.start()

        user = Client(server.url, released["token"])
        for path, reply in released["replies"].items():
            assert is_within(reply, ok(user.get(path))), path
        assert eventually(lambda: ok(user.get("search", params={"q": "东京"}))["results"])
        assert (
            ok(user.get("usage", params={"first": "2027-01-01", "last": "2027-01-31"}))["total"]["requests"]
            == 5
        )
        model.script(says("Going on"))
        chat = released["replies"]["conversations"]["results"][0]["id"]
        # The stand-in that signed the stored reasoning is gone, so its signature goes to nobody.
        ok(user.post("admin/providers", json={"name": "q", "base_url": model.url, "api_key": model.key}))
        assert user.ask(chat, "And now?", "q/scripted")["content"] == "Going on"
        model.script(says("Still the same key"))
        assert user.ask(user.new_chat(), "Hello", "p/scripted")["content"] == "Still the same key"
        assert "Traceback" not in server.log


def test_an_upgrade_that_was_undone_is_copied_afresh_the_next_time(new_server, tmp_path):
    server = new_server(is_empty=True)
    on_sqlite = {"SWITCHBOARD_DATA_DIR": str(tmp_path), "DATABASE_URL": ""}
    server.run("migrate", "contenttypes", "0001", **on_sqlite)
    server.run("migrate", "contenttypes", "0002", **on_sqlite)
    (copy,) = (tmp_path / "before-upgrades").glob("*.sqlite3")
    (database := tmp_path / "switchboard.sqlite3").write_bytes(copy.read_bytes())
    with closing(sqlite3.connect(database)) as gone_back:
        gone_back.execute("CREATE TABLE written_since (text)")

    server.run("migrate", "contenttypes", "0002", **on_sqlite)

    (copy,) = (tmp_path / "before-upgrades").glob("*.sqlite3")
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("SELECT count(*) FROM written_since").fetchone() == (0,)
