import shutil

import pytest

from extensions import governance
from extensions.models import Extension
from switchboard.core.errors import Conflict
from tests.support.client import ok, refusal
from tests.support.packages import listed, write_package


def test_a_command_installs_and_updates_without_a_restart(server, user, extension, tmp_path):
    extension_id = extension("// one", settings={"loud": {"type": "boolean", "default": True}})
    first, socket = listed(user, extension_id), user.socket()
    assert user.get(server.url + first["entry_url"]).text == "// one"
    assert first["settings"] == {"loud": True}

    folder = write_package(tmp_path, "// two", id=extension_id, version="1.1.0")
    done = server.run("install_extension", shutil.make_archive(tmp_path / "new", "zip", folder.parent))

    assert f"{extension_id} 1.1.0" in done.stdout
    socket.expect("extension.changed")
    assert user.get(server.url + listed(user, extension_id)["entry_url"]).text == "// two"
    assert ok(user.get(f"extensions/{extension_id}/manifest"))["version"] == "1.1.0"
    assert refusal(user.get(server.url + first["entry_url"])) == (404, "not_found")


def test_a_refused_package_leaves_the_running_release(server, user, extension, tmp_path):
    extension_id = extension("// good")
    before = listed(user, extension_id)

    for path in (write_package(tmp_path, id=extension_id, version="two"), tmp_path / "missing.zip"):
        done = server.run("install_extension", path, check=False)
        assert (done.returncode, "Traceback" in done.stderr) == (1, False)

    assert listed(user, extension_id) == before


def test_an_asset_opened_directly_can_run_nothing(user, extension):
    extension_id = extension(files={"art/logo.svg": "<svg><script>alert(1)</script></svg>"})

    headers = user.get(f"extensions/{extension_id}/assets/art/logo.svg").headers

    assert headers["content-security-policy"] == "sandbox; default-src 'none'"
    assert (headers["content-type"], headers["x-content-type-options"]) == ("image/svg+xml", "nosniff")


def test_only_what_may_run_in_the_page_is_served_as_a_script(user, extension):
    sandboxed, trusted = extension(), extension(permissions=["page:full"])

    kinds = [
        user.get(f"extensions/{each}/assets/main.js").headers["content-type"] for each in (sandboxed, trusted)
    ]

    assert kinds == ["text/plain; charset=utf-8", "text/javascript; charset=utf-8"]


def test_a_disabled_extension_looks_like_a_missing_one(user, extension):
    extension_id = extension(tools=[{"name": "t"}])
    Extension.objects.filter(slug=extension_id).update(is_enabled=False)

    assert listed(user, extension_id) is None
    assert refusal(user.get(f"extensions/{extension_id}/assets/main.js")) == (404, "not_found")
    assert user.socket().offer(extension_id, "t") == []


@pytest.mark.bundled
def test_the_bundled_extension_is_seeded_once(server, user):
    assert {tool["name"] for tool in listed(user, "everyday")["manifest"]["tools"]} == {
        "calculate",
        "local_time",
    }
    assert "up to date" in server.run("seed_extensions").stdout
    assert ok(user.get("extensions", params={"tier": "sidecar"}))["results"] == []


@pytest.fixture
def bundle(server, tmp_path, monkeypatch):
    """Seeds as if a new version of Switchboard had shipped this version of an extension."""

    def ship(version):
        monkeypatch.setattr(
            governance, "BUNDLED", write_package(tmp_path, id="shipped", version=version).parent
        )
        governance.seed_bundled()
        return Extension.objects.get(slug="shipped")

    yield ship
    Extension.objects.filter(slug="shipped").delete()


def test_seeding_updates_and_keeps_admins_choices(bundle, extension):
    Extension.objects.filter(pk=bundle("1.0.0").pk).update(is_enabled=False)

    updated = bundle("1.1.0")
    assert (updated.release.version, updated.is_enabled) == ("1.1.0", False)

    governance.approve(updated.releases.get(version="1.0.0"), "someone")
    assert bundle("1.1.0").release.version == "1.0.0"
    with pytest.raises(Conflict):
        governance.uninstall(updated, "someone")

    extension(id="shipped", version="9.0.0")
    assert bundle("1.2.0").release.version == "9.0.0"
