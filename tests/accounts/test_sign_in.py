import re
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.client import LOOPBACK, ok, refusal, signed_in

PASSWORD = "a long enough phrase"


def set_up(link, username="founder", password=PASSWORD):
    browser = httpx2.Client(trust_env=False)
    browser.get(link)
    form = {"username": username, "password1": password, "password2": password}
    return browser, browser.post(
        link, data=form | {"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
    )


def test_the_set_up_link_makes_one_admin_and_then_closes(new_server):
    server = new_server()
    for guess in ("", "?token=", "?token=admin", f"?{urlsplit(server.setup_link).query}x"):
        assert httpx2.get(f"{server.url}/setup{guess}").status_code == 403
    assert "too common" in set_up(server.setup_link, password="password")[1].text

    browser, response = set_up(server.setup_link)

    assert (response.status_code, response.headers["location"]) == (302, "/")
    assert (
        ok(browser.get(f"{server.url}/api/v1/me")).items() >= {"username": "founder", "role": "admin"}.items()
    )
    assert browser.get(server.setup_link).status_code == 403
    server.stop()
    server.start()
    assert browser.get(f"{server.url}/").status_code == 200
    assert "/setup" not in server.log


def test_guessing_is_throttled_at_the_only_sign_in_form(new_server):
    server = new_server()
    set_up(server.setup_link)
    assert signed_in(server.url, "Founder", PASSWORD).sign_in_response.status_code == 302

    for _ in range(5):
        assert "not correct" in signed_in(server.url, "founder", "a guess").sign_in_response.text

    locked_out = signed_in(server.url, "founder", PASSWORD)
    assert "Too many failed" in locked_out.sign_in_response.text
    assert locked_out.get("/api/v1/me").status_code == 401
    assert locked_out.get("/admin/login/").headers["location"].startswith("/login")


@pytest.mark.parametrize("path", ["/signup", "/accounts/signup/"])
def test_nobody_can_sign_up(server, path):
    assert httpx2.get(server.url + path).status_code == 404


def test_without_credentials_only_the_health_check_answers(server, user):
    chat = user.new_chat()
    with httpx2.Client(base_url=server.url) as nobody:
        assert ok(nobody.get("/healthz")) == {"status": "ok"}
        assert nobody.get(f"/c/{chat}").headers["location"] == f"/login?next=/c/{chat}"
        assert refusal(nobody.get("/api/v1/conversations")) == (401, "not_authenticated")
        assert refusal(nobody.post(f"/api/v1/conversations/{chat}/messages")) == (401, "not_authenticated")


def test_a_cookie_needs_the_csrf_token_and_our_origin_to_write(server, user):
    browser = signed_in(server.url, user.username, user.password)
    token = {"X-CSRFToken": browser.cookies["switchboard_csrf"]}
    body = {"content": "Hello", "model": LOOPBACK}

    for path in ("/api/v1/conversations", f"/api/v1/conversations/{user.new_chat()}/messages"):
        assert refusal(browser.post(path, json=body)) == (403, "forbidden")
        foreign = token | {"Origin": "http://elsewhere.test"}
        assert refusal(browser.post(path, json=body, headers=foreign)) == (403, "forbidden")
        assert browser.post(path, json=body, headers=token | {"Origin": server.url}).is_success


def test_the_page_has_a_strict_policy(server, user):
    browser = signed_in(server.url, user.username, user.password)

    policy = browser.get("/").headers["content-security-policy"]

    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert re.search(r"frame-src ([^;]+)", policy)[1].split() == [
        f"{server.url}/sandbox",
        f"{server.url}/frame",
        f"{server.url}/mcp-app",
    ]
    assert "unsafe" not in policy
