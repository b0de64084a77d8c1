import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from chat.models import Conversation
from tests.chat.test_branches import cut_off, heard
from tests.support.chats import long_chat
from tests.support.client import ok
from tests.support.model import Gate, says, thinks
from tests.support.server import eventually


def shows(tab, *texts):
    expect(tab.page.locator("article > :is(.bubble, .markdown)")).to_have_text(texts)


def test_edits_and_regenerations_are_versions_in_every_tab(tab, model):
    model.script(says("a"), says("b"), says("b again"), says("b short"), says("b in French"))
    tab.open(model=model).ask("A")
    other = tab.open_beside(f"/c/{tab.chat}")
    shows(other, "A", "a")

    tab.composer.press("ArrowUp")
    editor = tab.field("Edit your message")
    expect(editor).to_be_focused()
    editor.dispatch_event("keydown", {"key": "Enter", "ctrlKey": True, "isComposing": True, "bubbles": True})
    tab.check_accessibility()
    tab.page.keyboard.press("Control+a")
    tab.page.keyboard.type("B")
    tab.page.keyboard.press("Control+Enter")
    shows(tab, "B", "b")
    expect(tab.questions.locator(".versions")).to_have_text("2/2")
    expect(tab.composer).to_be_focused()

    tab.button("Regenerate").click()
    shows(tab, "B", "b again")
    tab.button("Regenerate with changes").click()
    tab.check_accessibility()
    tab.button("Shorter").click()
    shows(tab, "B", "b short")
    tab.button("Regenerate with changes").click()
    tab.page.keyboard.type("In French\n")
    shows(other, "B", "b in French")
    assert heard(model, 4)[-1].endswith("Make it shorter.")
    assert heard(model, 5)[-1].endswith("In French")

    tab.answer.get_by_role("button", name="Previous version").click()
    expect(tab.answer.get_by_role("button", name="Previous version")).to_be_focused()
    expect(tab.answer.locator(".versions")).to_have_text("3/4")
    tab.page.keyboard.press("Enter")
    shows(other, "B", "b again")
    tab.questions.get_by_role("button", name="Previous version").click()
    shows(other, "A", "a")
    tab.page.reload()
    tab.questions.get_by_role("button", name="Next version").click()
    shows(tab, "B", "b again")


@pytest.mark.bundled
def test_an_answer_is_continued_edited_copied_and_forked(tab, model):
    gate = Gate()
    model.script(cut_off("```py\nx = "), [thinks("Hm."), says("1\n"), gate, says("```")])
    tab.open(model=model).ask("Code")
    source, other = tab.chat, tab.open_beside(f"/c/{tab.chat}")
    tab.button("Continue").click()
    expect(tab.text.locator("code")).to_have_text("x = 1")
    tab.wait_until("streaming")
    gate.open()
    expect(tab.page.locator("[aria-live]", has_text="The answer is complete")).to_have_count(1)
    expect(other.text.locator("code")).to_have_text("x = 1")
    expect(tab.answer.get_by_text("Thought for")).to_be_visible()

    tab.button("Edit answer").click()
    expect(tab.field("Edit the answer")).to_be_focused()
    tab.field("Edit the answer").fill("Mended")
    tab.button("Save").click()
    shows(other, "Code", "Mended")
    tab.button("Edit answer").click()
    tab.page.keyboard.type(" twice")
    tab.button("Save as a copy").click()
    shows(other, "Code", "Mended twice")
    expect(tab.answer.locator(".versions")).to_have_text("2/2")

    tab.button("Fork to a new chat").click()
    expect(tab.page).to_have_title(re.compile("^Fork of Code"))
    shows(tab, "Code", "Mended twice")
    assert tab.chat != source
    tab.composer.fill("/for")
    expect(tab.page.get_by_role("option", name="/fork")).to_be_visible()
    tab.send("/fork")
    expect(tab.page).to_have_title(re.compile("^Fork of Fork of Code"))
    tab.send("/settings")
    expect(tab.page.get_by_role("dialog", name="Settings")).to_be_visible()


def test_models_answer_side_by_side(tab, model):
    model.script(says("Scripted"), says("Next"))
    tab.open("/?model=loopback/echo").button("Compare models").click()
    tab.field("Search models").fill(model.id)
    tab.dialog.get_by_role("checkbox").first.check()
    tab.check_accessibility()
    tab.button("Done").click()
    tab.ask("Which?")
    tab.page.reload()
    expect(tab.answers).to_contain_text(["Which?", "Scripted"])
    left, right = (each.bounding_box() for each in tab.answers.all())
    assert left["y"] == right["y"]
    tab.check_accessibility()

    tab.page.get_by_role("button", name="Go on with").click()
    expect(tab.composer).to_be_focused()
    expect(tab.page.locator(".compared.chosen")).to_contain_text("Scripted")
    tab.ask("And?")
    shows(tab, "Which?", "Scripted", "And?", "Next")
    expect(tab.answers.first.locator(".versions")).to_have_text("2/2")


def test_a_queued_message_is_edited_deleted_or_sent_now(tab, model):
    model.script([says("So far"), Gate()], says("Now"))
    tab.open(model=model)
    for text in ("First", "Mistake", "Needless", "Urgent"):
        tab.start(text)
    tab.answers.nth(1).get_by_role("button", name="Edit").click()
    expect(tab.composer).to_have_value("Mistake")
    shows(tab, "First", "So far", "Needless", "Urgent")
    tab.answers.nth(1).get_by_role("button", name="Delete").click()
    shows(tab, "First", "So far", "Urgent")
    tab.page.reload()
    expect(tab.composer).to_have_value("Mistake")
    tab.button("Send now").click()
    shows(tab, "First", "So far", "Urgent", "Now")
    assert heard(model, 2) == ["First", "So far", "Urgent"]


def test_a_link_finds_a_message_far_back_on_another_branch(tab, user):
    chat, ids = long_chat(user, 10_000)
    user.ask(chat, "Elsewhere", replaces=ids[2])
    marked = tab.open(f"/c/{chat}#{ids[1000]}").page.locator("[data-marked]")
    expect(marked).to_have_text("Message 1000")
    expect(marked).to_be_in_viewport()
    expect(marked).to_be_focused()

    articles, transcript = tab.page.get_by_role("article"), tab.page.locator(".transcript")

    def scrolled_to(top, id):
        transcript.evaluate("(box, top) => { box.scrollTop = top }", top)
        return tab.page.locator(f'[data-id="{id}"]').count()

    eventually(lambda: scrolled_to(0, ids[860]))
    assert articles.count() == 100
    eventually(lambda: scrolled_to(10**6, ids[1040]))
    held = articles.evaluate_all("(all) => all.map((each) => each.dataset.id)")
    assert held == ids[ids.index(held[0]) :][:100]

    tab.send("At the end")
    expect(tab.questions.last).to_have_text("At the end")
    expect(tab.answer).to_be_in_viewport()
    expect(tab.answers.nth(-2)).to_contain_text("Message 9999")
    expect(tab.page).to_have_url(f"{tab.url}/c/{chat}")
    tab.page.evaluate(f"location.hash = '{ids[5]}'")
    expect(marked).to_contain_text("Message 5")
    expect(marked).to_be_in_viewport()


def test_a_temporary_chat_with_parameters_survives_a_reload_but_not_leaving(tab, user, model):
    model.script(says("Noted"))
    tab.open(model=model).button("Temporary chat").click()
    tab.button("System prompt").click()
    tab.field("Temperature").fill("0")
    tab.field("Longest answer").fill("50")
    tab.field("Reasoning effort").select_option("Low")
    tab.check_accessibility()
    tab.button("Save").click()
    tab.page.reload()
    tab.ask("Private")
    asked = model.request(1)
    assert (asked["temperature"], asked["reasoning_effort"]) == (0, "low")
    assert asked.get("max_tokens", asked.get("max_completion_tokens")) == 50

    chat = tab.chat
    expect(tab.chats.get_by_role("link")).to_have_count(0)
    tab.page.reload()
    shows(tab, "Private", "Noted")
    expect(tab.button("Keep this chat")).to_be_visible()
    tab.page.get_by_role("link", name="New chat").click()
    expect(tab.button("Temporary chat")).to_have_attribute("aria-pressed", "false")
    eventually(lambda: (Conversation.objects.get(pk=chat).expires_at - timezone.now()).seconds <= 120)
    assert ok(user.get("conversations"))["results"] == []
