"""Reloads, lost frames, outages and refusals lose nothing."""

import signal

import pytest
from playwright.sync_api import expect

from tests.browser.tab import Line
from tests.support.client import ok
from tests.support.model import Gate, says
from tests.support.server import eventually


def words(first, last):
    return [f"🙂{number} " for number in range(first, last)]


def test_a_reload_mid_answer_shows_what_an_untouched_tab_shows(tab, model):
    reloading, ending = Gate(), Gate()
    model.script([says(*words(0, 20)), reloading, says(*words(20, 300), gap=0.01), ending, says("done")])
    tab.open(model=model).start("Count")
    other = tab.open_beside(f"/c/{tab.chat}")
    expect(other.text).to_contain_text("🙂19")
    reloading.open()
    other.page.reload()
    for each in (tab, other):
        expect(each.text).to_have_text("".join(words(0, 300)))
        each.wait_until("streaming")
    ending.open()
    for each in (tab, other):
        each.wait_until("complete")
    # Extensions draw under the answer a moment later.
    assert eventually(lambda: tab.answer.inner_html() == other.answer.inner_html())


def test_lost_deltas_and_a_lost_ending_are_fetched(tab, model):
    Line(tab.page).loses = lambda frame: "two" in frame
    gate = Gate()
    model.script([says("one ", "two ", "three", gap=0.2), gate])
    tab.open(model=model).start("Count")
    expect(tab.text).to_have_text("one two three")
    gate.open()
    tab.wait_until("complete")


def test_what_is_sent_offline_goes_once_and_in_order_after_a_reload(tab, user):
    line = Line(tab.page)
    line.is_up = False
    tab.open().send("First")
    tab.send("Second")
    tab.composer.fill("Still typing")
    tab.page.reload()
    expect(tab.unsent).to_contain_text(["First", "Waiting for the connection"])
    line.is_up = True
    expect(tab.questions).to_have_text(["First", "Second"])
    expect(tab.composer).to_have_value("Still typing")
    assert len(user.messages(tab.chat)) == 4


def test_a_lost_acknowledgement_makes_no_second_turn(tab, user):
    line = Line(tab.page)
    line.loses = lambda frame: "chat.message.accepted" in frame
    tab.open().send("Only once")
    # Playwright only passes frames on while it is being called.
    eventually(lambda: tab.unsent.count() and line.lost)
    line.cut()
    line.loses, line.is_up = lambda frame: False, True
    tab.wait_until("complete")
    expect(tab.unsent).to_have_count(0)
    assert len(ok(user.get("conversations"))["results"]) == 1
    assert len(user.messages(tab.chat, branches="all")) == 2


@pytest.mark.bundled
def test_a_reconnected_tab_catches_up_and_offers_its_tools_again(tab, user):
    line = Line(tab.page)
    tab.open().ask("Before")
    line.cut()
    user.ask(tab.chat, "Meanwhile")
    user.new_chat(title="Elsewhere")
    line.is_up = True
    expect(tab.questions).to_have_text(["Before", "Meanwhile"])
    expect(tab.chats).to_contain_text("Elsewhere")
    assert tab.call("calculate", '{"expression": "1+1"}') == "2"


def test_a_refused_message_can_be_taken_back(tab, model, admin):
    tab.open(model=model)
    ok(admin.delete(f"admin/providers/{model.provider['id']}"))
    tab.send("Do not lose me")
    expect(tab.unsent.get_by_role("alert")).to_contain_text(model.id)
    tab.page.reload()
    tab.button("Edit").click()
    expect(tab.composer).to_have_value("Do not lose me")


def test_a_failed_load_is_an_error_and_overwrites_nothing(tab, user):
    chat = user.new_chat()
    user.ask(chat, "History")
    pattern = f"**/conversations/{chat}/messages?*"
    tab.page.route(pattern, lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    tab.open(f"/c/{chat}")
    expect(tab.page.get_by_role("alert")).to_contain_text("could not be loaded")
    with tab.page.expect_response(pattern):
        tab.send("Blind")
    expect(tab.unsent).to_have_count(0)
    tab.button("Retry").focus()
    tab.page.unroute(pattern)
    tab.page.keyboard.press("Enter")
    expect(tab.questions).to_have_text(["History", "Blind"])


def test_someone_elses_chat_is_missing(tab, stranger):
    tab.open(f"/c/{stranger.new_chat(title='Secret')}")
    expect(tab.page.get_by_role("alert")).to_contain_text("does not exist")
    tab.send("Keep this")
    expect(tab.page.get_by_text("A message was not sent")).to_be_visible()
    tab.page.get_by_role("link", name="New chat").click()
    expect(tab.unsent).to_contain_text("Keep this")


def test_a_crash_mid_answer_ends_as_interrupted(new_server, new_tab, model):
    server = new_server()
    server.run(
        "add_provider", "own", "--kind", "openai", "--base-url", model.url, "--key-env", "KEY", KEY=model.key
    )
    tab = new_tab(server.url)
    tab.page.goto(server.setup_link)
    tab.create_admin()
    model.script([says("Half"), Gate()])
    tab.start("Go on")
    expect(tab.text).to_have_text("Half")
    # A reloaded tab can only show what has been stored.
    tab.page.reload()
    expect(tab.text).to_have_text("Half")
    server.stop(signal.SIGKILL)
    expect(tab.page.get_by_text("Reconnecting")).to_be_visible()
    server.start()
    expect(tab.answer).to_contain_text("interrupted")
    expect(tab.text).to_have_text("Half")
