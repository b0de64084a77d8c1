import pytest
from playwright.sync_api import expect

from tests.support.model import Gate, fails, raw, says, thinks
from tests.support.server import eventually


@pytest.mark.parametrize("how", ["button", "escape"])
def test_stop_keeps_the_text_and_ends_the_request(tab, model, how):
    model.script([says("So far"), Gate()])
    tab.open(model=model).start("Go on")
    expect(tab.text).to_have_text("So far")
    expect(tab.chats.get_by_role("img", name="Answering")).to_be_visible()
    if how == "button":
        tab.button("Stop").click()
    else:
        tab.page.keyboard.press("Escape")
    expect(tab.answer).to_contain_text("You stopped this answer")
    expect(tab.text).to_have_text("So far")
    expect(tab.chats.get_by_role("img")).to_have_count(0)
    eventually(lambda: model.disconnects)


def test_an_error_is_shown_in_place_and_can_be_retried(tab, model):
    model.script(fails(400, "No <b>luck</b>"), [thinks("Hm."), says("Better")])
    tab.open(model=model).ask("Try", until="failed")
    expect(tab.answer.get_by_role("alert")).to_contain_text("No <b>luck</b>")
    tab.button("Retry").click()
    expect(tab.text).to_have_text("Better")
    expect(tab.page.get_by_role("article")).to_have_count(2)
    expect(tab.answer.get_by_text("Hm.")).to_be_hidden()
    tab.answer.get_by_text("Thought for").click()
    expect(tab.answer.get_by_text("Hm.")).to_be_visible()


def test_a_cut_off_answer_says_so(tab, model):
    chunk = {"choices": [{"index": 0, "delta": {"content": "And so"}, "finish_reason": "length"}]}
    model.script(raw(chunk, "[DONE]"))
    tab.open(model=model).ask("Go on")
    expect(tab.answer).to_contain_text("ran out of room")
    expect(tab.answer).not_to_contain_text("$")

    tab.page.get_by_role("link", name="Skip to typing").press("Enter")
    expect(tab.composer).to_be_focused()


def test_a_message_sent_during_an_answer_queues(tab, model):
    gate = Gate()
    model.script([says("One"), gate], says("Two"))
    tab.open(model=model).start("First")
    tab.start("Second")
    tab.page.reload()
    expect(tab.answer).to_contain_text("Queued")
    gate.open()
    expect(tab.answers.locator(".markdown")).to_have_text(["One", "Two"])


def test_the_system_prompt_applies_from_the_first_message(tab, model):
    model.script(says("Oui"), says("Ja"))
    tab.open(model=model)
    for number, prompt in enumerate(["In French", "In German"], 1):
        tab.page.get_by_role("button", name="System prompt").click()
        tab.field("Instructions for this chat").fill(prompt)
        tab.button("Save").click()
        expect(tab.dialog).to_be_hidden()
        tab.ask("Yes?")
        assert model.request(number)["messages"][0] == {"role": "system", "content": prompt}
    tab.page.get_by_role("link", name="New chat").click()
    expect(tab.button("System prompt")).to_be_visible()


def test_the_chat_list_loads_more_when_scrolled(tab, user):
    for number in range(60):
        user.new_chat(title=f"Chat {number}")
    links = tab.open().chats.get_by_role("link")
    expect(links).to_have_count(50)
    links.last.scroll_into_view_if_needed()
    expect(links).to_have_text([f"Chat {number}" for number in reversed(range(60))])


def test_older_messages_load_without_moving_the_view(tab, user):
    chat = user.new_chat()
    for number in range(15):
        user.ask(chat, f"Question {number}" + "\n\nand more" * 5)
    tab.open(f"/c/{chat}")
    expect(tab.questions).to_have_count(6)
    expect(tab.answer).to_be_in_viewport()
    top = tab.page.locator(".transcript").evaluate(
        "(box) => { box.scrollTop = 0; return box.querySelector('article').getBoundingClientRect().top }"
    )
    expect(tab.questions).to_have_count(15)
    assert tab.questions.nth(9).bounding_box()["y"] == pytest.approx(top, abs=2)


def test_the_view_follows_an_answer_until_scrolled_up(tab, model):
    gate = Gate()
    model.script([says("Line\n\n" * 80, "Middle\n\n"), gate, says("Line\n\n" * 80, "End")])
    tab.open(model=model).start("Go on")
    expect(tab.text.get_by_text("Middle")).to_be_in_viewport()
    tab.page.mouse.move(700, 300)
    tab.page.mouse.wheel(0, -400)
    expect(tab.button("Jump to the end")).to_be_visible()
    gate.open()
    tab.wait_until("complete")
    expect(tab.text.get_by_text("End")).not_to_be_in_viewport()
    tab.button("Jump to the end").click()
    expect(tab.text.get_by_text("End")).to_be_in_viewport()


@pytest.mark.parametrize("composing", [{"isComposing": True}, {"keyCode": 229}])
def test_enter_while_composing_submits_nothing(tab, composing):
    enter = {"key": "Enter", "bubbles": True, "cancelable": True, **composing}
    tab.open().composer.fill("日本")
    tab.composer.dispatch_event("keydown", enter)
    tab.page.get_by_role("button", name="Model:").click()
    tab.field("Search models").dispatch_event("keydown", enter)
    tab.field("Search models").press("Escape")

    tab.composer.press("Shift+Enter")
    tab.composer.press_sequentially("語\n")
    expect(tab.questions).to_have_text(["日本\n語"])


def test_confirming_a_composition_does_not_submit_a_form(tab, user):
    user.new_chat(title="Old")
    tab.open().chats.get_by_role("link").hover()
    tab.button("Chat options").click()
    tab.page.get_by_role("menuitem", name="Rename").click()
    keyboard = tab.page.context.new_cdp_session(tab.page)
    keyboard.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    keyboard.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    )
    keyboard.send("Input.insertText", {"text": "日本"})
    tab.page.keyboard.type("!\n")
    expect(tab.chats.get_by_role("link")).to_have_text("日本!")


@pytest.mark.bundled
def test_a_phone_never_scrolls_sideways(new_tab, server, user):
    tab = new_tab(server.url, user, viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    wide = "w" * 300
    tab.open().composer.fill(
        f"{wide}\n\n```\n{wide}\n```\n\n|{'cell|' * 30}\n|{'-|' * 30}\n\n$${'x+' * 90}x$$"
    )
    tab.button("Send").tap()
    expect(tab.answer.locator(".katex")).to_be_visible()
    for box in ("html", ".transcript"):
        assert tab.page.locator(box).evaluate("(box) => box.scrollWidth - box.clientWidth") == 0
    too_small = """(all) => all.filter((each) => each.checkVisibility())
      .filter((each) => Math.min(each.offsetWidth, each.offsetHeight) < 40).map((each) => each.outerHTML)"""
    assert tab.page.locator("main button").evaluate_all(too_small) == []
    tab.button("Open menu").tap()
    tab.page.get_by_role("link", name="New chat").tap()
    expect(tab.chats).to_be_hidden()
    expect(tab.answers).to_have_count(0)
