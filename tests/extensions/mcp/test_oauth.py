import html
import json
import re

import httpx2
import pytest

from extensions.models import OAuthRecord
from tests.support.client import ok, signed_in
from tests.support.mcp import call, offered, paste, pending, remote
from tests.support.service import Service

PAGE = "/mcp-sign-in/test-accounts"


@pytest.fixture
def browser_of(server):
    browsers = []

    def open_for(user):
        browsers.append(signed_in(server.url, user.username, user.password))
        return browsers[-1]

    yield open_for
    for each in browsers:
        each.close()


def callback_for(browser):
    """Follow the page's link to the service, and return where that sends the user back to."""
    link = re.search(r'href="([^"]+/authorize[^"]+)"', browser.get(PAGE).text)[1]
    return httpx2.get(html.unescape(link), trust_env=False).headers["location"]


def sign_in(browser):
    page = browser.get(callback_for(browser), follow_redirects=True).text
    assert "You are signed in to test-accounts" in page
    return page


def account_of(user, model):
    return json.loads(call(user, model, "about")["result"])["account"]


def must_sign_in(user, model):
    outcome = call(user, model, "about")
    return outcome["is_error"] and outcome["result"].endswith(PAGE)


@pytest.fixture
def service(admin, browser_of):
    with remote("oauth") as server:
        (added,) = ok(paste(admin, server.url, name="test-accounts"))["results"]
        assert (added["needs_sign_in"], added["tools"]) == (True, [])
        assert "Review its tools" in sign_in(browser_of(admin))
        ok(admin.put("admin/extensions/test-accounts", json={"release": pending(admin, "test-accounts")[0]}))
        yield server


def test_each_user_acts_as_their_own_account(service, admin, user, stranger, model, browser_of):
    assert "about" in offered(user, model)
    assert must_sign_in(user, model)
    browser = browser_of(user)
    assert "Review its tools" not in sign_in(browser)
    assert [account_of(each, model) for each in (admin, user, admin)] == [
        "account-1",
        "account-2",
        "account-1",
    ]
    assert must_sign_in(stranger, model)
    stored = "".join(OAuthRecord.objects.filter(user=user.id).values_list("value", flat=True))
    assert stored
    assert "access-" not in stored

    browser.post(PAGE, data={"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]})
    assert must_sign_in(user, model)
    assert account_of(admin, model) == "account-1"


def test_an_expired_token_is_refreshed_or_the_user_is_asked_again(service, admin, model, browser_of):
    call(admin, model, "expire", refresh_too=False)
    assert account_of(admin, model) == "account-1"
    call(admin, model, "expire", refresh_too=True)
    assert must_sign_in(admin, model)
    sign_in(browser_of(admin))
    assert account_of(admin, model) == "account-2"


def test_only_the_session_that_began_a_sign_in_can_finish_it(service, user, stranger, model, browser_of):
    browser = browser_of(user)
    callback = callback_for(browser)
    assert browser_of(stranger).get(callback).status_code == 400
    assert browser_of(user).get(callback).status_code == 400
    assert browser.get(re.sub(r"state=[^&]+", "state=forged", callback)).status_code == 400
    assert must_sign_in(stranger, model)
    assert must_sign_in(user, model)


def test_someone_outside_the_audience_has_no_sign_in_page(service, admin, user, browser_of):
    ok(admin.put("admin/extensions/test-accounts", json={"is_for_everyone": False}))
    assert browser_of(user).get(PAGE).status_code == 404


def test_a_server_cannot_send_us_to_a_private_address_that_the_admin_did_not_enter(admin):
    with Service() as entered, Service() as internal:
        as_json, url = {"Content-Type": "application/json"}, f"{entered.url}/mcp"
        resource = {"resource": url, "authorization_servers": [internal.url]}
        entered.replies["/mcp"] = 401, {"WWW-Authenticate": "Bearer"}, b""
        entered.replies["/.well-known/oauth-protected-resource/mcp"] = (
            200,
            as_json,
            json.dumps(resource).encode(),
        )
        assert "is on a private network" in paste(admin, url, name="test-inside").text
        assert internal.requests == []

        paste(admin, {"url": url, "oauth": {"issuer": internal.url}}, name="test-inside")
        assert internal.requests[0].path.startswith("/.well-known/")
