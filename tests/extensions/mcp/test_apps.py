from contextlib import closing

import pytest

from tests.support.client import ok, signed_in
from tests.support.mcp import STDIO, add_server, call, offered
from tools.models import Call


@pytest.fixture
def added(admin):
    return add_server(admin, STDIO)


def invoke(socket, caller, extension, tool, **args):
    socket.send(
        "tool.invoke", id="1", caller=caller, extension=extension, tool=tool, args=args, from_app=True
    )


def test_the_model_is_not_shown_an_apps_own_tools(added, user, model):
    assert "increment" not in offered(user, model)
    assert call(user, model, "increment", count=1)["is_error"]
    assert call(user, model, "counter", start=7)["app"]["result"]["structuredContent"] == {"count": 7}


def test_an_apps_call_is_approved_and_recorded(added, user):
    socket = user.socket()
    invoke(socket, added, added, "increment", count=1)
    asked = socket.expect("tool.approval")
    socket.send("tool.decide", callId=asked["callId"], decision="once")
    assert socket.expect("tool.invoked")["app"]["result"]["structuredContent"] == {"count": 2}
    record = Call.objects.get(pk=asked["callId"])
    assert (record.caller, record.tool, record.decision, record.outcome) == (added, "increment", "once", "ok")


def test_an_app_calls_only_what_its_own_server_shows_to_apps(added, admin, user):
    socket, other = user.socket(), add_server(admin, STDIO)
    for extension, tool in [(added, "counter"), (other, "increment")]:
        invoke(socket, added, extension, tool, start=1, count=1)
        assert socket.expect("error")["code"] == "not_found"


def test_the_page_has_no_origin_and_only_the_reviewed_network(server, added, admin, user):
    with closing(signed_in(server.url, user.username, user.password)) as browser:
        page = browser.get("/mcp-app", params={"extension": added, "tool": "counter"})
        policy = dict(each.split(" ", 1) for each in page.headers["content-security-policy"].split("; "))
        assert "Increment" in page.text
        assert set(policy["sandbox"].split()) == {"allow-scripts", "allow-forms"}
        assert policy["connect-src"] == "https://api.example.com"
        assert policy["frame-src"] == policy["form-action"] == "'none'"

        assert browser.get("/mcp-app", params={"extension": added, "tool": "add"}).status_code == 404
        ok(admin.put(f"admin/extensions/{added}", json={"is_for_everyone": False}))
        assert browser.get("/mcp-app", params={"extension": added, "tool": "counter"}).status_code == 404
