import csv
import io

import pytest

from tests.support.client import ok, refusal, signed_in
from tests.support.model import Gate, calls, says
from tools.models import AuditPolicy, Call, Rule

TOOLS = [{"name": "drain"}, {"name": "peek", "read_only": True}, {"name": "=cmd()", "read_only": True}]


@pytest.fixture
def ops(extension):
    return extension(permissions=["api:GET /api/v1/me"], tools=TOOLS)


@pytest.fixture
def tab(user, ops):
    socket = user.socket()
    socket.offer(ops, "drain", "peek")
    return socket


@pytest.fixture
def site(server, admin):
    browser = signed_in(server.url, admin.username, admin.password)
    browser.headers["X-CSRFToken"] = browser.cookies["switchboard_csrf"]
    yield browser
    browser.post(browser.get("/admin/tools/auditpolicy/").headers["location"])
    for rule in Rule.objects.all():
        browser.post(f"/admin/tools/rule/{rule.pk}/delete/", data={"post": "yes"})


def add_rule(site, effect, extension="", tool=""):
    form = {"effect": effect, "extension": extension, "tool": tool}
    assert site.post("/admin/tools/rule/add/", data=form).status_code == 302


def offered(user, model, chat=None):
    model.script(says("Hello."))
    user.ask(chat or user.new_chat(), "Hello", model.id)
    return [tool["function"]["name"] for tool in model.requests[-1].get("tools", [])]


def run(tab, text, decision=None, result="ok"):
    answer = tab.ask(text)
    if decision:
        (call,) = tab.expect("chat.message.updated", id=answer["id"], status="awaiting_approval")["parts"]
        tab.send("tool.decide", callId=call["id"], decision=decision)
    tab.answer(tab.expect("tool.call.*"), result=result)
    return tab.ending(answer)["parts"][0]


def listed(user, ops):
    return {tool["name"]: tool for tool in ok(user.get("tools"))["results"] if tool["extension"] == ops}


def test_a_chat_uses_only_the_tools_that_its_user_chose(user, stranger, tab, ops, model):
    chat = user.new_chat()
    waiting = user.ask(chat, "call drain {}")
    assert refusal(stranger.put(f"conversations/{chat}/tools", json={"tools_off": []})) == (404, "not_found")

    ok(user.put(f"conversations/{chat}/tools", json={"tools_off": [f"{ops}/drain"]}))

    assert "no longer available" in ok(user.decide(waiting["parts"][0], "once"))["parts"][0]["result"]
    assert (offered(user, model, chat), offered(user, model)) == (["peek"], ["drain", "peek"])
    model.script(calls("drain"), says("Refused."))
    assert "no tool named drain" in user.ask(chat, "Call it anyway", model.id)["parts"][0]["result"]
    ok(user.put(f"conversations/{chat}/tools", json={"tools_off": [ops]}))
    ok(user.patch(f"conversations/{chat}", json={"tools_off": []}))
    assert offered(user, model, chat) == []


def test_an_always_can_be_withdrawn(user, stranger, tab, ops):
    assert (listed(user, ops)["drain"]["asks"], listed(user, ops)["drain"]["grant"]) == (True, None)
    run(tab, "call drain {}", "always")
    assert run(tab, "call drain {}")["decision"] == "always"
    grant = listed(user, ops)["drain"]["grant"]
    assert refusal(stranger.delete(f"tool-grants/{grant}")) == (404, "not_found")

    ok(user.delete(f"tool-grants/{grant}"))

    assert user.ask(user.new_chat(), "call drain {}")["status"] == "awaiting_approval"


def test_an_admin_can_force_asking_over_read_only_and_always(user, tab, ops, site):
    run(tab, "call drain {}", "always")

    add_rule(site, "ask", ops)

    for tool in ("peek", "drain"):
        assert run(tab, f"call {tool} {{}}", "always")["always_asks"]
        assert user.ask(user.new_chat(), f"call {tool} {{}}")["status"] == "awaiting_approval"


def test_a_forbidden_tool_is_not_offered_and_does_not_run_even_mid_turn(user, tab, ops, site, model):
    waiting = user.ask(user.new_chat(), "call drain {}")
    model.script([gate := Gate(), calls("peek")], says("Refused."))
    writing = tab.ask("Peek", model.id)
    model.request(1)

    add_rule(site, "forbid", ops, "drain")
    add_rule(site, "forbid", tool="peek")
    gate.open()

    assert tab.ending(writing)["parts"][0]["is_error"]
    assert ok(user.decide(waiting["parts"][0], "once"))["parts"][0]["is_error"]
    assert (offered(user, model), list(listed(user, ops))) == ([], ["=cmd()"])
    tab.ending(waiting)
    assert tab.all_seen("tool.call.*") == []


def export(site, **filters):
    text = site.get("/admin/tools/call/export", params=filters).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_the_audit_holds_content_only_once_an_admin_turns_that_on(server, user, tab, ops, site):
    private = run(tab, 'call drain {"node": "private"}', "once", result="private too")
    site.post(site.get("/admin/tools/auditpolicy/").headers["location"], data={"keeps_content": "on"})
    assert AuditPolicy.objects.get().keeps_content
    run(tab, 'call peek {"node": "é"}', result='=HYPERLINK("x")')
    ok(user.decide(user.ask(user.new_chat(), "call drain {}")["parts"][0], "deny"))

    denied, recorded, first = export(site, extension=ops)

    assert (first["user"], first["tool"], first["location"]) == (user.username, "drain", "browser")
    assert (first["decision"], first["outcome"], denied["outcome"]) == ("once", "ok", "denied")
    assert "private" not in repr(Call.objects.filter(pk=private["id"]).values().get())
    assert (recorded["arguments"], recorded["result"]) == ('{"node": "é"}', '\'=HYPERLINK("x")')
    assert [row["id"] for row in export(site, q=user.username, outcome__exact="denied")] == [denied["id"]]
    assert user.username in site.get("/admin/tools/call/", params={"extension": ops}).text
    outsider = signed_in(server.url, user.username, user.password)
    assert outsider.get("/admin/tools/call/export", follow_redirects=True).status_code == 403


def test_a_tools_name_stays_text_in_a_spreadsheet(user, ops, site, model):
    tab = user.socket()
    tab.offer(ops, "=cmd()")
    run(tab, f"call {offered(user, model)[0]} {{}}")

    assert [row["tool"] for row in export(site, extension=ops)] == ["'=cmd()"]


def test_an_export_with_a_filter_that_makes_no_sense_is_refused(site):
    assert site.get("/admin/tools/call/export", params={"created_at__gte": "soon"}).status_code == 400
