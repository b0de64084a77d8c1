"""A connection's certificates and its signing in."""

import base64
import json
import ssl

import pytest

from extensions.claims import added_claims
from extensions.errors import InvalidPackage
from extensions.manifest import read_manifest
from tests.support.certificates import Authority
from tests.support.client import ok, refusal
from tests.support.packages import listed, manifest
from tests.support.service import Service

TEXT, SECRET = {"type": "string", "scope": "admin"}, {"type": "secret", "scope": "admin"}
SETTINGS = {"url": TEXT, "ca": TEXT, "certificate": TEXT, "name": TEXT, "password": SECRET}
SETTINGS["key"] = {**SECRET, "multiline": True}
CERTIFIED = {"ca_setting": "ca", "client_certificate_setting": "certificate", "client_key": "key"}
SIGNING_IN = {"sign_in": {"path": "/auth", "fields": {"username": "name", "password": "password"}}}


def declared(settings=SETTINGS, **connection):
    connection = {"url_setting": "url", "allow": ["GET /things/{name}", "POST /things"], **connection}
    return {"permissions": ["net:it"], "settings": settings, "connections": {"it": connection}}


@pytest.fixture
def connect(admin, user, extension):
    """Returns a function that changes the settings, and one that makes a request."""

    def install(**connection):
        slug = extension(**declared(**connection))

        def configure(**settings):
            changes = {"is_for_everyone": True, "settings": settings}
            return ok(admin.put(f"admin/extensions/{slug}", json=changes))

        def fetch(path="/things/a", **fields):
            return user.post(f"extensions/{slug}/connections/it", json={"path": path, **fields})

        return configure, fetch

    return install


def problem(response):
    return response.json()["error"]["message"]


def test_a_connection_trusts_its_own_authority_and_shows_its_own_certificate(connect, tmp_path):
    authority, other = Authority(tmp_path), Authority(tmp_path, "other")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.path)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(*authority.issue("service"))
    certificate, key = (path.read_text() for path in authority.issue("caller"))
    configure, fetch = connect(**CERTIFIED)

    with Service(context) as service:
        configure(url=service.url, certificate=certificate, key=key.replace("\n", "\r\n"))
        assert "CERTIFICATE_VERIFY_FAILED" in problem(fetch())
        configure(ca=other.path.read_text())
        assert "CERTIFICATE_VERIFY_FAILED" in problem(fetch())
        configure(ca="not a certificate")
        assert "must be PEM text" in problem(fetch())
        assert service.requests == []

        configure(ca=authority.path.read_text())
        assert ok(fetch())["status"] == 200
        # The key is an admin's secret like any other.
        assert "needs an approved tool call" in problem(fetch("/things", method="POST"))
        assert refusal(fetch("/things/a%2Fsecrets")) == (403, "forbidden")

        configure(key=other.issue("stranger")[1].read_text())
        assert "must be a pair" in problem(fetch())
        configure(certificate=None, key=None)
        assert fetch().status_code == 502
        assert len(service.requests) == 1

    configure(key=key)
    assert configure(url="https://127.0.0.1:1")["secrets"]["key"] is False


def test_a_name_must_match_unless_the_services_own_certificate_is_the_one_trusted(connect, tmp_path):
    authority, context = Authority(tmp_path), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*(own := authority.issue("service")))
    configure, fetch = connect(ca_setting="ca")

    with Service(context) as service:
        configure(url=f"https://localhost:{service.port}", ca=authority.path.read_text())
        assert "Hostname mismatch" in problem(fetch())
        configure(ca=authority.issue("sibling")[0].read_text())
        assert "CERTIFICATE_VERIFY_FAILED" in problem(fetch())
        configure(ca=own[0].read_text())
        assert ok(fetch())["status"] == 200


def test_the_server_signs_in_once_and_again_when_its_token_is_refused(connect):
    configure, fetch = connect(**SIGNING_IN)
    with Service() as service:
        configure(url=service.url, name="ada")
        assert "The setting password" in problem(fetch())

        configure(password='a "word"')
        service.replies["/auth"] = (201, {}, b'{"token": "first-token"}')
        service.replies["/things/a"] = (200, {}, b"It is first-token.")
        replies = [ok(fetch()) for _ in range(2)]
        service.replies["/auth"] = (201, {}, b'{"token": "second-token"}')
        service.replies["/things/b"] = (401, {}, b"")
        assert ok(fetch("/things/b"))["status"] == 401

    assert base64.b64decode(replies[1]["body_base64"]) == b"It is [secret]."
    assert json.loads(service.requests[0].body) == {"username": "ada", "password": 'a "word"'}
    assert [(each.path, each.headers.get("authorization")) for each in service.requests] == [
        ("/auth", None),
        ("/things/a", "Bearer first-token"),
        ("/things/a", "Bearer first-token"),
        ("/things/b", "Bearer first-token"),
        ("/auth", None),
        ("/things/b", "Bearer second-token"),
    ]


def test_a_wrong_password_is_tried_once_so_that_the_account_is_not_locked(connect):
    configure, fetch = connect(**SIGNING_IN)
    with Service() as service:
        service.replies["/auth"] = (400, {}, b"no")
        configure(url=service.url, name="ada", password="wrong")
        assert {problem(fetch()) for _ in range(3)} == {
            "127.0.0.1 refused the sign-in (400). Check its settings."
        }
        assert len(service.requests) == 1

        service.replies["/auth"] = (201, {}, b'{"token": "a-token"}')
        configure(password="right")
        assert ok(fetch())["status"] == 200


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        (
            declared(SETTINGS | {"ca": {"type": "string"}}, **CERTIFIED),
            "ca_setting: must have the scope admin",
        ),
        (declared(SETTINGS | {"url": {"type": "string"}}, **SIGNING_IN), "url_setting: must have the scope"),
        (declared(SETTINGS | {"ca": TEXT | {"default": "PEM"}}, **CERTIFIED), "must have no default"),
        (declared(**CERTIFIED | {"client_key": "name"}), "client_key: must name a setting"),
        (declared(secret="password", **SIGNING_IN), 'either "secret" or "sign_in"'),
        ({"tools": [{"name": "a", "approval": {"question": "Drain {node}?"}}]}, "node is not one of its"),
    ],
)
def test_a_manifest_that_cannot_work_or_would_leak_is_refused(fields, said):
    with pytest.raises(InvalidPackage, match=said):
        read_manifest(json.dumps(manifest(**fields)).encode())


def test_one_that_depends_on_an_admins_secret_starts_with_no_audience(user, extension):
    dependant, plain = extension(dependencies={extension(**declared()): "*"}), extension()

    assert [bool(listed(user, each, all="true")) for each in (dependant, plain)] == [False, True]


def test_a_sign_in_with_only_a_client_certificate_is_still_for_the_admin_to_approve():
    sign_in = {"path": "/things/destroy", "fields": {"what": "name"}}
    before, after = (
        read_manifest(json.dumps(manifest(**declared(**CERTIFIED, **more))).encode())
        for more in ({}, {"sign_in": sign_in})
    )

    (claim,) = added_claims(after, before)
    assert "POST /things/destroy" in claim
