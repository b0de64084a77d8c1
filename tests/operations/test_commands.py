"""backup, restore, rotate_secret_key and doctor."""

import re
import stat
import zipfile
from contextlib import closing

import pytest

from tests.operations.support import check_restored, under_load
from tests.services.scale.support import MODEL, add_vendor, client_of, tokens_for
from tests.support.accounts import Accounts
from tests.support.client import Client, ok
from tests.support.packages import write_package

SECRET = {"type": "secret"}


@pytest.fixture
def vendor():
    with closing(Accounts(2).start()) as accounts:
        yield accounts


@pytest.fixture
def furnished(new_server, vendor):
    server = new_server()
    add_vendor(server, vendor)
    return server, client_of(server, *tokens_for(server, "ada"))


def test_a_backup_taken_under_load_restores_whole_or_not_at_all(furnished, new_server, tmp_path):
    server, user = furnished
    with under_load(user, MODEL) as answers:
        before = list(answers)
        server.run("backup", backup := tmp_path / "backup.zip")
        assert len(answers) > len(before)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "is not empty" in server.run("restore", backup, check=False).stderr

    with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(damaged := tmp_path / "damaged.zip", "w") as cut:
        for name in whole.namelist():
            lines = whole.read(name).splitlines(keepends=True)
            cut.writestr(name, b"".join(lines[:-1] if name == "tables/chat.Message.jsonl" else lines))
    restored = new_server(is_empty=True)
    assert "rows of chat.Message are missing" in restored.run("restore", damaged, check=False).stderr
    own_key = (restored.data_dir / "secret_key").read_text()
    restored.run("restore", backup)
    keys = (restored.data_dir / "secret_key").read_text().split()
    assert keys == [(server.data_dir / "secret_key").read_text(), own_key]
    check_restored(Client(restored.start().url, user.token), before, MODEL)


def test_rotating_the_secret_key_keeps_every_secret(furnished, tmp_path):
    server, user = furnished
    settings = {"mine": SECRET, "ours": {**SECRET, "scope": "admin"}}
    server.run("install_extension", write_package(tmp_path, id="notes", settings=settings))
    ok(user.put("admin/extensions/notes", json={"is_for_everyone": True, "settings": {"ours": "two"}}))
    ok(user.post("extensions/notes/settings", json={"settings": {"mine": "one"}}))
    assert "Stop every server first" in server.run("rotate_secret_key", check=False).stderr

    def encrypted(name):
        server.run("backup", tmp_path / name)
        with zipfile.ZipFile(tmp_path / name) as backup:
            tables = b"".join(backup.read(each) for each in backup.namelist() if each.startswith("tables/"))
            return backup.read("secret_key"), set(re.findall(rb'"gAAAAA[\w=-]{80,}"', tables))

    server.stop()
    old_key, old = encrypted("old.zip")
    assert server.run("rotate_secret_key").stdout.startswith("4 secrets")
    new_key, new = encrypted("new.zip")
    assert (len(old), len(new), old & new, old_key in new_key) == (4, 4, set(), False)
    server.start()
    assert user.ask(user.new_chat(), "Hello", MODEL)["content"] == "Hi"


def test_with_settings_that_are_not_the_servers_no_command_claims_success(furnished, tmp_path):
    server, user = furnished
    ok(user.post("files", params={"name": "note.txt"}, content="A note"))
    server.stop()
    (server.data_dir / "files").rename(tmp_path / "elsewhere")
    mistaken = {"check": False, "SWITCHBOARD_SECRET_KEY": f"{'new' * 20},{'old' * 20}"}

    backup = server.run("backup", tmp_path / "backup.zip", **mistaken)

    assert (backup.returncode, zipfile.is_zipfile(tmp_path / "backup.zip")) == (1, True)
    assert "cannot read 2 of the stored secrets" in backup.stderr
    assert "The storage lacks" in backup.stderr
    assert "reads none of the stored secrets" in server.run("rotate_secret_key", **mistaken).stderr
    assert "FAIL  Secret key" in server.run("doctor", **mistaken).stdout


def test_the_doctor_names_what_is_wrong(furnished, vendor, tmp_path):
    server, _ = furnished
    broken = {"tier": "sidecar", "entry": "python main.py", "files": {"main.py": "raise SystemExit(3)"}}
    assert "ok    Provider own, Key 2: lists 1 models" in server.run("doctor").stdout
    server.stop()
    server.run("install_extension", write_package(tmp_path, id="broken", tools=[{"name": "act"}], **broken))
    revoked = vendor.keys.pop()
    done = server.run("doctor", check=False)
    assert "Not well: Provider own, Key 2; Sidecar broken." in done.stderr
    assert ("did not accept the API key" in done.stdout, revoked in done.stdout) == (True, False)
