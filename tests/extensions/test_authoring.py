import json

import httpx2
import pytest
from jsonschema import Draft202012Validator

from extensions.governance import BUNDLED
from tests.support.client import Client
from tests.support.packages import listed, manifest, write_package
from tests.support.server import eventually


def test_a_new_extension_passes_the_check_and_is_never_overwritten(server):
    server.run("new_extension", "someone.word-count", "--tier", "browser")

    assert "0.1.0 is valid" in server.run("check_extension", "someone.word-count").stdout
    assert "exists already" in server.run("new_extension", "someone.word-count", check=False).stderr
    assert "id: " in server.run("new_extension", "Not Valid", check=False).stderr
    assert not (server.folder / "Not Valid").exists()


def test_the_check_fails_with_every_problem(server, tmp_path):
    done = server.run(
        "check_extension", write_package(tmp_path, version="x", permissions=["root"]), check=False
    )

    assert done.returncode == 1
    assert [line.split(":")[0] for line in done.stderr.splitlines()[1:]] == ["version", "permissions[0]"]


@pytest.mark.bundled
def test_the_published_schema_takes_the_bundled_manifests_and_not_a_wrong_one(server):
    validator = Draft202012Validator(httpx2.get(f"{server.url}/api/v1/manifest.schema.json").json())

    assert {validator.is_valid(json.loads(path.read_text())) for path in BUNDLED.glob("*/manifest.json")} == {
        True
    }
    assert not validator.is_valid(manifest(tools=[{"description": "It has no name"}]))


def test_a_watched_folder_reloads_and_survives_a_broken_save(new_server, tmp_path):
    folder = write_package(tmp_path, "// one", id="draft")
    server = new_server(arguments=["--watch", folder])
    user = Client(server.url, server.run("create_token", "author", "--create-user").stdout.strip())
    socket, good = user.socket(), (folder / "manifest.json").read_text()

    def script():
        return user.get("extensions/draft/assets/main.js").text

    (folder / "manifest.json").write_text("{")
    assert eventually(lambda: "not valid JSON" in server.log)
    assert script() == "// one"
    (folder / "main.js").write_text("// two")
    (folder / "manifest.json").write_text(good)

    socket.expect("extension.changed")
    assert eventually(lambda: script() == "// two")
    assert listed(user, "draft")
