import base64
import random

import pytest

from extensions import connections
from extensions.models import Step
from switchboard.core import outbound
from tests.support.client import ok, refusal
from tests.support.loop import run
from tests.support.packages import install_own, listed
from tests.support.service import Service

CONNECTION = {"url_setting": "where", "secret": "key", "allow": ["GET /repos/*", "POST /repos/{name}/issues"]}


@pytest.fixture
def service():
    with Service() as started:
        yield started


@pytest.fixture
def connected(admin, extension, service):
    """An extension whose address an admin has entered, and whose secret has this scope."""

    def install(scope="user", **fields):
        settings = {"where": {"type": "string", "scope": "admin"}, "key": {"type": "secret", "scope": scope}}
        connections = {"git": CONNECTION, "unlisted": CONNECTION}
        slug = extension(permissions=["net:git"], connections=connections, settings=settings, **fields)
        values = {"where": f"{service.url}/api/"} | ({"key": "sk-admins"} if scope == "admin" else {})
        ok(admin.put(f"admin/extensions/{slug}", json={"is_for_everyone": True, "settings": values}))
        return slug

    return install


def fetch(user, slug, path, name="git", **fields):
    return user.post(f"extensions/{slug}/connections/{name}", json={"path": path, **fields})


def set_key(user, slug, key="sk-mine"):
    return ok(user.post(f"extensions/{slug}/settings", json={"settings": {"key": key}}))


def test_the_server_adds_the_users_own_secret_and_never_returns_it(user, stranger, connected, service):
    set_key(user, slug := connected())
    echo = (401, {"X-Echo": "sk-mine", "Set-Cookie": "session=1"}, b"\xff bad key sk-mine")
    service.replies["/api/repos/a/b?ref=x"] = echo

    reply = ok(fetch(user, slug, "/repos/a/b?ref=x", headers={"Accept": "text/plain"}))
    ok(fetch(stranger, slug, "/repos/a/issues", method="POST", body_base64="aGk="))

    mine, theirs = service.requests
    assert (mine.headers["authorization"], mine.headers["accept"]) == ("Bearer sk-mine", "text/plain")
    assert (theirs.body, {"authorization", "cookie"} & theirs.headers.keys()) == (b"hi", set())
    assert (reply["status"], base64.b64decode(reply["body_base64"])) == (401, b"\xff bad key [secret]")
    assert (reply["headers"]["x-echo"], "set-cookie" in reply["headers"]) == ("[secret]", False)


def test_only_what_the_manifest_declares_is_sent(user, connected, service):
    slug = connected()
    paths = [
        "/user",
        "/repos/../user",
        "/repos/%2e%2e/user",
        "/repos/..%2fuser",
        "/repos/..;/user",
        "/repos/%252e%252e/x",
    ]
    paths += ["/../repos/a", "/repos\\..\\user", "/reposx/a", "//repos/a", "/user?/repos/a", "/user#/repos/a"]

    assert {path: refusal(fetch(user, slug, path))[0] for path in paths} == dict.fromkeys(paths, 403)
    assert refusal(fetch(user, slug, "/repos/a", method="DELETE")) == (403, "forbidden")
    assert refusal(fetch(user, slug, "/repos/a/b/issues", method="POST")) == (403, "forbidden")
    assert refusal(fetch(user, slug, "/repos/a", name="unlisted")) == (403, "missing_permission")
    for headers in ({"Host": "x"}, {"X-HTTP-Method-Override": "DELETE"}, {"Accept": "a\r\nHost: x"}):
        assert refusal(fetch(user, slug, "/repos/a", headers=headers))[0] == 400
    assert service.requests == []


@pytest.mark.parametrize("source", ["manifest", "default", "user"])
def test_only_an_address_that_an_admin_entered_may_be_private(user, extension, service, source):
    address = {"url": service.url} if source == "manifest" else {"url_setting": "where"}
    setting = {"scope": "admin", "default": service.url} if source == "default" else {}
    fields = {
        "connections": {"git": {"allow": ["GET /*"], **address}},
        "settings": {"where": {"type": "string", **setting}},
    }
    if source == "user":
        slug = ok(install_own(user, permissions=["net:git"], **fields))["id"]
        assert refusal(fetch(user, slug, "/")) == (409, "conflict")
        ok(user.post(f"extensions/{slug}/settings", json={"settings": {"where": service.url}}))
    else:
        slug = extension(permissions=["net:git"], **fields)

    assert refusal(fetch(user, slug, "/")) == (403, "private_address")
    assert service.requests == []


def test_each_hop_of_a_redirect_is_checked(user, connected, service):
    set_key(user, slug := connected())
    with Service() as elsewhere:
        targets = {"moved": "/api/repos/new", "sideways": "/api/user", "away": elsewhere.url, "loop": "loop"}
        service.replies = {f"/api/repos/{name}": (302, {"Location": to}, b"") for name, to in targets.items()}

        assert ok(fetch(user, slug, "/repos/moved"))["status"] == 200
        assert service.requests[-1].headers["authorization"] == "Bearer sk-mine"
        assert refusal(fetch(user, slug, "/repos/sideways")) == (403, "forbidden")
        assert refusal(fetch(user, slug, "/repos/away")) == (403, "private_address")
        assert refusal(fetch(user, slug, "/repos/loop")) == (502, "bad_gateway")
    assert elsewhere.requests == []


def test_a_redirect_elsewhere_drops_the_secret(user, connected, service, monkeypatch):
    set_key(user, slug := connected())
    # In this process, and with the test's own listeners taken for public ones.
    monkeypatch.setattr(outbound, "is_public", lambda host: host == "127.0.0.1")
    monkeypatch.setattr(outbound, "client", outbound.Outbound())

    async def ask():
        try:
            return await connections.call(
                user.id, slug, "git", connections.ConnectionRequest(path="/repos/away")
            )
        finally:
            await outbound.client.close()

    with Service() as elsewhere:
        service.replies["/api/repos/away"] = (302, {"Location": f"{elsewhere.url}/file"}, b"")
        assert run(ask()).status == 200

    assert "authorization" in service.requests[0].headers
    assert "authorization" not in elsewhere.requests[0].headers


def test_a_secret_is_cleared_when_its_address_changes(user, admin, connected, service):
    set_key(user, slug := connected())

    for where in ("https://elsewhere.test", f"{service.url}/api"):
        ok(admin.put(f"admin/extensions/{slug}", json={"settings": {"where": where}}))

    assert listed(user, slug)["secrets"] == {"key": False}
    ok(fetch(user, slug, "/repos/a"))
    assert "authorization" not in service.requests[0].headers


def test_an_update_cannot_send_a_secret_somewhere_new(user):
    def release(url):
        connection = {"url": url, "secret": "key", "allow": ["GET /*"]}
        fields = {"settings": {"key": {"type": "secret"}}, "connections": {"c": connection}}
        return ok(install_own(user, id="test-own", permissions=["net:c"], **fields))["secrets"]

    release("https://one.test")
    set_key(user, "test-own")

    assert release("https://one.test/v2") == {"key": True}
    assert release("https://two.test") == {"key": False}


def test_a_write_with_an_admins_secret_needs_an_approved_call_that_is_running(
    user, stranger, connected, service
):
    slug = connected("admin", tools=[{"name": "file"}, {"name": "peek", "read_only": True}])
    tab = user.socket()
    tab.offer(slug, "file", "peek")

    def write(client=user):
        return fetch(client, slug, "/repos/a/issues", method="POST").status_code

    assert (fetch(user, slug, "/repos/a").status_code, write()) == (200, 403)
    tab.ask("call peek {}")
    tab.expect("tool.call.*")
    waiting = user.ask(user.new_chat(), "call file {}")
    assert write() == 403
    tab.send("tool.decide", callId=waiting["parts"][0]["id"], decision="once")
    call = tab.expect("tool.call.*")
    assert (write(), write(stranger)) == (200, 403)
    tab.answer(call, result="filed")
    tab.ending(waiting)

    assert write() == 403
    assert [request.method for request in service.requests] == ["GET", "POST"]
    assert (
        Step.objects.get(extension=slug, actor=user.username).detail
        == f"POST {service.url}/api/repos/a/issues"
    )


def test_a_service_that_is_down_or_too_talkative_is_a_clear_error(user, connected, service):
    slug = connected()
    service.replies["/api/repos/huge"] = (200, {}, bytes(17 << 20))

    assert "more than 16 MiB" in fetch(user, slug, "/repos/huge").text
    service.__exit__()
    assert refusal(fetch(user, slug, "/repos/a")) == (502, "bad_gateway")


def test_a_large_reply_arrives_whole_and_masked(user, connected, service):
    set_key(user, slug := connected())
    half = random.Random(1).randbytes(5_000_000)
    service.replies["/api/repos/archive"] = (200, {}, half + b"sk-mine" + half)

    body = base64.b64decode(ok(fetch(user, slug, "/repos/archive"))["body_base64"], validate=True)

    assert body == half + b"[secret]" + half
