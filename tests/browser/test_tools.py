"""Tools that run in the tab, and the prompt that comes before them."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.model import calls, says

COUNTS = {"handler": "() => ++runs", "setup": "let runs = 0;"}
# An extension that can reach outside itself is asked about.
REACHES_OUT = {"permissions": ["api:GET /api/v1/me"]}
NEVER_ENDS = """(args, { signal }) => args.report ? aborted : new Promise(() => {
    signal.onabort = () => aborted++;
})"""


@pytest.mark.bundled
def test_the_local_time_is_the_tabs(new_tab, server, user):
    tab = new_tab(server.url, user, timezone_id="Asia/Tokyo").open()
    assert json.loads(tab.call("local_time"))["time_zone"] == "Asia/Tokyo"


def test_with_two_tabs_a_tool_runs_once_in_the_sending_one(tab, tool):
    tool(**COUNTS)
    assert tab.open().call("probe") == "1"
    other = tab.open_beside(f"/c/{tab.chat}")
    expect(other.answers).to_have_count(1)
    assert other.call("probe") == "1"
    expect(tab.answers).to_have_count(2)
    assert tab.call("probe") == "2"
    expect(other.answers).to_have_count(3)
    assert other.call("probe") == "2"


@pytest.mark.parametrize(
    ("handler", "told"),
    [
        ("() => { throw new Error('Out of paper') }", "Out of paper"),
        ("() => Promise.reject('Out of ink')", "Out of ink"),
        ("() => 'x'.repeat(2e6)", "longer than 1,000,000 characters"),
        ("() => { const loop = {}; return loop.self = loop }", "circular"),
    ],
)
def test_a_failing_tool_is_an_error_that_the_model_sees(tab, tool, model, handler, told):
    tool(handler)
    model.script(calls("probe"), says("Sorry"))
    tab.open(model=model).ask("Try")
    assert told in model.request(2)["messages"][-1]["content"]
    expect(tab.answer).to_contain_text("Failed in your browser")


def test_a_timeout_aborts_the_handler(tab, tool):
    tool(NEVER_ENDS, setup="let aborted = 0;", timeout=2)
    tab.open().call("probe")
    expect(tab.answer).to_contain_text("Failed in your browser")
    assert tab.call("probe", '{"report": true}') == "1"


def test_stop_aborts_the_handler(tab, tool):
    tool(NEVER_ENDS, setup="let aborted = 0;")
    with tab.page.expect_websocket() as opened:
        tab.open()
    with opened.value.expect_event("framereceived", lambda frame: '"tool.call.' in frame):
        tab.send("call probe {}")
    expect(tab.answer).to_contain_text("Running in your browser")
    tab.button("Stop").click()
    tab.wait_until("stopped")
    assert tab.call("probe", '{"report": true}') == "1"


def test_closing_the_tab_mid_call_is_a_tool_error(tab, tool, model):
    tool("() => new Promise(() => {})", timeout=300)
    model.script(calls("probe"), says("It went away"))
    tab.open(model=model).start("Try")
    expect(tab.answer).to_contain_text("Running in your browser")
    other = tab.open_beside(f"/c/{tab.chat}")
    tab.page.close()
    expect(other.text).to_have_text("It went away")
    expect(other.answer).to_contain_text("Failed in your browser")


def test_the_prompt_shows_the_exact_arguments_and_survives_a_reload(tab, tool, user):
    tool("(args) => args", **REACHES_OUT)
    arguments = {"path": "a\u202etxt.exe\u200b", "note": "<b>x</b>\U000e0041"}
    tab.open().ask(f"call probe {json.dumps(arguments)}", until="awaiting_approval")
    tab.page.reload()
    shown = tab.page.get_by_role("region", name="Approval needed").locator("pre")
    expect(shown).to_have_text('{ "path": "aU+202Etxt.exeU+200B", "note": "<b>x</b>U+E0041" }')
    tab.button("Allow once").click()
    tab.wait_until("complete")
    assert json.loads(user.messages(tab.chat)[-1]["parts"][0]["result"]) == arguments
    assert "aU+202Etxt" in tab.tool_result()


@pytest.mark.parametrize(
    ("choice", "here", "elsewhere"),
    [
        ("Allow once", "awaiting_approval", "awaiting_approval"),
        ("Allow in this chat", "complete", "awaiting_approval"),
        ("Always allow", "complete", "complete"),
    ],
)
def test_an_approval_lasts_as_long_as_it_says(tab, tool, choice, here, elsewhere):
    tool(**COUNTS, **REACHES_OUT)
    tab.open().ask("call probe {}", until="awaiting_approval")
    tab.button(choice).click()
    tab.wait_until("complete")
    tab.ask("call probe {}", until=here)
    tab.page.get_by_role("link", name="New chat").click()
    expect(tab.answers).to_have_count(0)
    tab.ask("call probe {}", until=elsewhere)


def test_two_calls_get_a_decision_each(tab, tool, model):
    tool(**COUNTS, **REACHES_OUT)
    model.script([calls("probe"), calls("probe")], says("Done"))
    tab.open(model=model).ask("Twice", until="awaiting_approval")
    tab.button("Deny").first.click()
    expect(tab.button("Deny")).to_have_count(1)
    tab.button("Allow once").click()
    tab.wait_until("complete")
    expect(tab.answer.locator("summary")).to_contain_text(["Denied", "Ran in your browser"])
    assert model.request(2)["messages"][-1]["content"] == "1"
