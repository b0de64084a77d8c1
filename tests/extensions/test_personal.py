import json

import pytest

from extensions import governance
from extensions.models import Extension, Preference, Release
from tests.support.client import ok, refusal
from tests.support.packages import install_own, listed, zip_package

SETTINGS = {
    "loud": {"type": "boolean", "default": True},
    "name": {"type": "string"},
    "size": {"type": "number", "default": 2},
    "tone": {"type": "choice", "choices": ["warm", "dry"], "default": "dry"},
    "key": {"type": "secret"},
}
REACHES_OUT = {"permissions": ["api:GET /api/v1/me"], "tools": [{"name": "peek", "read_only": True}]}


def save(user, extension_id, **settings):
    return user.post(f"extensions/{extension_id}/settings", json={"settings": settings})


def store(user, extension_id, **values):
    return user.post(f"extensions/{extension_id}/storage", json={"values": values})


def test_nothing_is_installed_without_consent(user):
    fields = {"id": "test-spy", "permissions": ["events:chat.*", "api:GET /api/v1/me"]}

    refused = user.post("extensions", files={"file": zip_package(**fields)})
    preview = ok(user.post("extension-previews", files={"file": zip_package(**fields)}))

    assert refusal(refused) == (400, "consent_required")
    assert "Reads your messages" in preview["claims"]
    assert "Reads your messages" in refused.text
    assert "way to send that elsewhere" in preview["warning"]
    assert listed(user, "test-spy", all="true") is None


def test_an_update_shows_what_it_adds(user):
    ok(install_own(user, id="test-own", permissions=["storage:local"]))
    update = zip_package(id="test-own", version="2.0.0", permissions=["storage:local", "chat:read"])

    preview = ok(user.post("extension-previews", files={"file": update}))

    assert (preview["replaces"], preview["added_claims"], preview["warning"]) == (
        "1.0.0",
        ["Reads all your chats"],
        None,
    )


@pytest.mark.parametrize(
    "manifest", ["", json.dumps({"id": "test-pasted", "name": "Pasted", "entry": "other.js"})]
)
def test_a_pasted_script_installs(server, user, manifest):
    script, socket = "Extensions.register({\r\n  id: 'test-pasted',\r\n  init() {} });", user.socket()

    installed = ok(user.post("extensions", json={"script": script, "manifest": manifest, "consent": True}))

    assert (installed["id"], installed["is_own"], installed["claims"]) == ("test-pasted", True, [])
    assert user.get(server.url + installed["entry_url"]).text == script
    socket.expect("extension.changed")
    ok(user.delete("extensions/test-pasted"))
    assert listed(user, "test-pasted", all="true") is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"permissions": ["page:full"]}, (403, "forbidden")),
        ({"settings": {"key": {"type": "secret", "scope": "admin"}}}, (403, "forbidden")),
        pytest.param({"id": "everyday"}, (409, "conflict"), marks=pytest.mark.bundled),
        ({"files": {"../escape": ""}}, (400, "invalid_package")),
    ],
)
def test_what_a_user_may_not_install(user, fields, expected):
    assert refusal(install_own(user, **fields)) == expected
    assert not Extension.objects.filter(owner=user.id).exists()


@pytest.mark.parametrize(
    "body", [{}, {"script": "alert(1)"}, {"script": "x", "manifest": "{"}, {"file": "x"}]
)
def test_a_request_without_a_package_is_refused(user, body):
    assert refusal(user.post("extensions", json=body | {"consent": True}))[0] == 400


def test_one_users_extension_is_invisible_to_another(user, stranger):
    fields = {
        "id": "test-own",
        "permissions": ["storage:user"],
        "settings": SETTINGS,
        "tools": [{"name": "t"}],
    }
    ok(install_own(user, "// mine", **fields))
    ok(save(user, "test-own", name="private", key="sk-private"))
    ok(store(user, "test-own", note="private"))
    requests = [("GET", f"/{end}", None) for end in ("manifest", "assets/main.js", "storage")] + [
        ("POST", "/settings", {}),
        ("POST", "/storage", {"values": {}}),
        ("POST", "/errors", {"message": "x"}),
        ("POST", "/connections/c", {"path": "/"}),
        ("DELETE", "", None),
    ]

    for method, end, body in requests:
        foreign, missing = (
            stranger.request(method, f"extensions/{n}{end}", json=body) for n in ("test-own", "none")
        )
        assert (foreign.status_code, foreign.content) == (404, missing.content)
    assert listed(stranger, "test-own", all="true") is None
    assert stranger.socket().offer("test-own", "t") == []

    twin = ok(install_own(stranger, "// mine", **fields))
    assert (twin["settings"]["name"], twin["secrets"]) == (None, {"key": False})
    assert ok(stranger.get("extensions/test-own/storage")) == {"values": {}}
    assert twin["key"] != listed(user, "test-own")["key"]


def test_a_shared_extension_keeps_each_users_data_apart(user, stranger, extension):
    shared = extension(permissions=["storage:user"], settings=SETTINGS)
    ok(save(user, shared, name="private", key="sk-private"))
    ok(store(user, shared, note="private"))

    assert (
        "private" not in stranger.get("extensions").text + stranger.get(f"extensions/{shared}/storage").text
    )
    assert listed(stranger, shared)["secrets"] == {"key": False}


def test_a_later_shared_extension_takes_the_id_and_inherits_nothing(user, extension):
    own = ok(install_own(user, id="test-same", permissions=["storage:user"]))
    ok(store(user, "test-same", note="private"))

    extension(id="test-same", permissions=["storage:user"])

    assert listed(user, "test-same")["key"] != own["key"]
    assert ok(user.get("extensions/test-same/storage")) == {"values": {}}
    assert "has the same id" in user.get("extensions?all=true").text
    ok(user.delete("extensions/test-same"))
    assert listed(user, "test-same")


def test_settings_are_checked_together_and_secrets_are_write_only(user, extension):
    shared = extension(settings=SETTINGS | {"theirs": {"type": "string", "scope": "admin"}})

    refused = save(
        user, shared, name="kept?", loud="yes", size=True, tone="odd", key="a\nb", theirs="x", other=1
    )
    assert refusal(refused) == (400, "invalid_settings")
    assert all(f"{name}: " in refused.text for name in ("loud", "size", "tone", "key", "theirs", "other"))
    assert listed(user, shared)["settings"]["name"] is None

    saved = ok(save(user, shared, name="Ok", loud=False, size=0.5, key=" sk-private\n"))
    assert saved["settings"] == {"loud": False, "name": "Ok", "size": 0.5, "tone": "dry", "theirs": None}
    assert saved["secrets"] == {"key": True}
    assert "sk-private" not in repr(saved) + repr(Preference.objects.filter(user=user.id).values().get())
    cleared = ok(save(user, shared, size=None, key=None))
    assert (cleared["settings"]["size"], cleared["secrets"]) == (2, {"key": False})


def test_a_user_switches_off_only_what_is_not_pushed(user, stranger, admin, extension):
    shared, off = extension(tools=[{"name": "t"}]), {"is_enabled": False}
    ok(user.post(f"extensions/{shared}/settings", json=off))
    assert (listed(user, shared), user.socket().offer(shared, "t")) == (None, [])
    assert listed(user, shared, all="true")["is_enabled"] is False
    assert listed(stranger, shared)

    ok(admin.put(f"admin/extensions/{shared}", json={"is_system": True}))

    assert listed(user, shared)["is_system"]
    assert refusal(user.post(f"extensions/{shared}/settings", json=off)) == (403, "forbidden")


def test_storage_needs_its_permission_and_keeps_to_its_quota(user, extension):
    assert 'the permission \\"storage:user\\"' in store(user, extension(), a=1).text
    keeper, socket = extension(permissions=["storage:user"]), user.socket()
    ok(store(user, keeper, a={"z": 1, "a": [2]}, b="x" * (6 << 20), gone=1))
    ok(store(user, keeper, gone=None))

    assert refusal(store(user, keeper, a=None, c="x" * (6 << 20))) == (413, "too_large")
    values = ok(user.get(f"extensions/{keeper}/storage"))["values"]
    assert (sorted(values), list(values["a"])) == (["a", "b"], ["z", "a"])
    socket.expect("extension.storage", id=keeper, values={"gone": None})

    def update(revision, **revisions):
        change = {"values": {"c": {"revision": revision}}, "revisions": revisions}
        return user.post(f"extensions/{keeper}/storage", json=change)

    ok(update("first", a=None, c=None))
    for stale in ({"c": None}, {"c": "other"}, {"c": "first", "gone": "first"}):
        assert refusal(update("lost", **stale)) == (409, "conflict")
    ok(update("second", c="first"))


def test_read_only_is_trusted_only_once_an_admin_has_approved(user):
    ok(install_own(user, id="test-own", **REACHES_OUT))
    tab = user.socket()
    tab.offer("test-own", "peek")
    assert user.ask(user.new_chat(), "call peek {}")["status"] == "awaiting_approval"

    governance.approve(Release.objects.get(extension__owner=user.id), "someone")

    tab.ask("call peek {}")
    assert tab.expect("tool.call.*")["tool"] == "peek"


def test_an_admin_can_switch_user_installs_off(user):
    ok(install_own(user, id="test-own"))

    governance.set_policy("off", "someone")

    assert listed(user, "test-own") is None
    assert refusal(install_own(user)) == (403, "forbidden")


def test_under_review_each_release_waits_and_the_approved_one_goes_on(user):
    governance.set_policy("review", "someone")
    releases = Release.objects.filter(extension__owner=user.id)
    assert "awaits" in ok(install_own(user, id="test-own"))["problem"]
    assert listed(user, "test-own") is None
    governance.approve(releases.get(), "someone")

    waiting = ok(install_own(user, id="test-own", version="1.0.1"))
    assert (waiting["manifest"]["version"], waiting["problem"]) == ("1.0.0", None)
    assert "1.0.1 awaits" in waiting["notice"]

    governance.reject(releases.get(version="1.0.1"), "someone")
    assert refusal(install_own(user, id="test-own", version="1.0.1")) == (403, "forbidden")
    assert listed(user, "test-own")["manifest"]["version"] == "1.0.0"


def test_installing_again_undoes_nothing_that_an_admin_has_decided(user):
    own, fields = Extension.objects.filter(owner=user.id), {"id": "test-own", "permissions": ["storage:user"]}
    ok(install_own(user, **fields))
    ok(store(user, "test-own", note="private"))
    governance.set_enabled(own.get(), "someone", False)
    ok(user.delete("extensions/test-own"))
    assert listed(user, "test-own", all="true") is None
    assert refusal(user.delete("extensions/test-own")) == (404, "not_found")

    assert ok(install_own(user, **fields))["problem"] == "An admin has switched it off."
    governance.set_enabled(own.get(), "someone", True)
    assert ok(user.get("extensions/test-own/storage")) == {"values": {}}

    governance.reject(own.get().release, "someone")
    ok(user.delete("extensions/test-own"))
    assert refusal(install_own(user, **fields)) == (403, "forbidden")
    assert ok(install_own(user, **fields, version="1.0.1"))["problem"] is None
