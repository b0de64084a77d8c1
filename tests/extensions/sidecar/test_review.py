import json

import pytest
from hypothesis import given, strategies

from extensions import governance
from extensions.claims import claims_of
from extensions.errors import InvalidPackage
from extensions.manifest import read_manifest
from extensions.models import Extension
from extensions.package import read_path
from extensions.runtimes.sidecar.entry import Command, Image, Url, read_entry
from tests.support.client import ok, refusal, signed_in
from tests.support.packages import install_own, listed, manifest, write_package
from tests.support.service import Service


@pytest.fixture
def package(tmp_path):
    """One that starts switched off, so that nothing is run or contacted."""

    def make(entry, code="", **fields):
        fields = {"id": "test-review", "tier": "sidecar", "enabled": False, **fields}
        return read_path(write_package(tmp_path, entry=entry, files={"main.py": code}, **fields))

    return make


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        ("http://rag:8080", Url),
        (" https://example.org/hooks?v=1 ", Url),
        ("web-search", Image),
        ("acme/rag:1.2", Image),
        (f"localhost:5000/acme/rag@sha256:{'0' * 64}", Image),
        ("python main.py", Command),
        ("./serve", Command),
        ("/usr/bin/serve", Command),
    ],
)
def test_an_entry_is_read_by_its_spelling(entry, kind):
    assert isinstance(read_entry(entry), kind)


@given(strategies.text("ab-./:@' \n=", max_size=12))
def test_no_image_could_be_taken_for_an_option(text):
    try:
        entry = read_entry(text)
    except ValueError:
        return
    assert not isinstance(entry, Image) or (entry.name[0].isalnum() and entry.name.split() == [entry.name])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("--privileged", "must be a URL, an image"),
        ("ftp://example.org", "must start with https://"),
        ("https://ada:secret@example.org", "no user name or password"),
        ("python 'main.py", "No closing quotation"),
        ("main.py", "would be taken for a container image"),
        ("python other.py", "other.py is not in the package"),
        ("./serve", "./serve is not in the package"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(package, entry, cause):
    with pytest.raises(InvalidPackage, match=f"entry: .*{cause}"):
        package(entry)


def test_one_word_that_an_mcp_server_runs_is_claimed_as_a_command():
    fields = manifest(tier="sidecar", protocol="mcp", entry="mcp-server-time")

    assert "server's own rights" in claims_of(read_manifest(json.dumps(fields).encode()))[0]


def test_the_review_page_says_that_a_command_has_the_servers_rights(server, admin, package):
    release = governance.upload(package("python main.py"), "tests")

    browser = signed_in(server.url, admin.username, admin.password)

    assert "own rights" in browser.get(f"/admin/extensions/release/{release.pk}/change/").text
    browser.close()


@pytest.mark.parametrize(
    ("before", "after", "review"),
    [
        ({"entry": "python main.py"}, {"code": "print()"}, "pending"),
        ({"entry": "acme/rag:1"}, {"entry": "acme/rag:2"}, "pending"),
        ({"entry": "acme/rag:1", "container": {"network": False}}, {"container": {}}, "pending"),
        ({"entry": "acme/rag:1"}, {"container": {"memory_mb": 4096}}, "pending"),
        ({"entry": "https://a.invalid"}, {"entry": "https://b.invalid"}, "pending"),
        ({"entry": "https://a.invalid"}, {"description": "Reworded."}, "approved"),
    ],
)
def test_an_update_waits_for_approval_if_it_would_run_something_else(package, before, after, review):
    governance.install(package(**before))

    assert governance.upload(package(**before | after), "tests").review == review


def test_a_secret_is_cleared_when_the_sidecar_moves(user, extension):
    with Service() as first, Service() as second:
        fields = {"tier": "sidecar", "settings": {"key": {"type": "secret"}}}
        extension_id = extension(entry=first.url, **fields)
        saved = ok(user.post(f"extensions/{extension_id}/settings", json={"settings": {"key": "k-123456"}}))

        extension(id=extension_id, entry=second.url, **fields)

        assert (saved["secrets"], listed(user, extension_id)["secrets"]) == ({"key": True}, {"key": False})


def test_a_user_cannot_install_one(user):
    assert refusal(install_own(user, tier="sidecar", entry="node main.js"))[0] in (400, 403)
    assert not Extension.objects.filter(owner=user.id).exists()


def test_a_hook_that_would_never_be_called_is_refused(puppet):
    with pytest.raises(InvalidPackage, match="no such event reaches the server"):
        puppet(permissions=["events:chat.*"], hooks={"chat.message.sent": {"async": False}})
