import json
import re

import pytest
from playwright.sync_api import expect

from tests.extensions.sidecar.support import offered, web_search_on
from tests.support.model import says
from tests.support.server import eventually
from tests.support.service import Service

pytestmark = pytest.mark.bundled

HEIGHT = "The tower of Skarv Light is 42 metres tall, and its lamp can be seen from the mainland."
PAGE = f"""<html><head><title>Skarv Light</title></head><body><article><h1>Skarv Light</h1>
<p>{HEIGHT.replace("42 metres", "<b>42 metres</b>")} The station was not automated until 1988.</p>
<p>{"Its keepers wrote down every ship that passed the reef, in all weathers. " * 3}</p>
</article></body></html>"""
STORY = "# Tides\n\nThe sea rises twice a day.\n\nThe moon pulls it.\n\n## Storms\n\nWind adds to it.\n"
PASTE = """(text, data) => {
    const clipboardData = new DataTransfer();
    for (const [type, content] of Object.entries(data)) clipboardData.setData(type, content);
    text.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def site():
    with Service() as service:
        service.replies["/long"] = (
            200,
            {"Content-Type": "text/plain"},
            ("Gulls.\n\n" * 20_000 + HEIGHT).encode(),
        )
        service.replies["/light"] = (200, {"Content-Type": "text/html"}, PAGE.encode())
        yield service


def test_an_article_is_researched_and_only_a_true_citation_is_confirmed(writer, site, admin, user, model):
    tab, url = writer.open().tab, f"{site.url}/light"
    tab.button("Set up research").click()
    expect(tab.dialog).to_contain_text("ask an admin")
    tab.button("Close").click()

    def allow():
        fetched = len(site.requests)
        expect(tab.dialog).to_contain_text(f"Fetch {url}?")
        assert len(site.requests) == fetched
        tab.button("Allow once").click()

    def check(claim, quote):
        writer.start("check_citation", quote, url=url, claim=claim)
        allow()
        return json.loads(writer.result())

    with web_search_on(admin) as configure:
        configure(private_origins=site.url)
        eventually(lambda: "read_page" in offered(user, model))
        expect(tab.button("Set up research")).to_be_hidden()
        writer.start("fetch_url", url=url)
        tab.dialog.get_by_role("button", name="Deny").click()
        assert ("Skarv" in writer.result(), site.requests) == (False, [])
        writer.start("fetch_url", url=url)
        allow()
        assert HEIGHT in writer.result()

        true, false = "The tower is 42 metres tall.", "The station was automated in 1978."
        draft = f"# Skarv\n\n{true}[^1] {false}[^1]\n\n[^1]: [Skarv Light]({url})"
        writer.use("add_section", markdown=draft)
        tab.button("Accept").click()
        assert check(true, "is 42 metres tall") == {
            "claim": true,
            "url": url,
            "confirmed": True,
            "passage": HEIGHT,
        }
        expect(tab.answer.locator("blockquote")).to_have_text(HEIGHT)
        assert not check("The tower is haunted.", "The tower is haunted.")["confirmed"]

        model.script(says("The station was not automated until 1988."))
        writer.references.get_by_role("button", name="Check").last.click()
        allow()
        expect(writer.references).to_contain_text(
            "Not confirmed. The closest passage does not give the number 1978"
        )

        url = f"{site.url}/long"
        assert check(true, HEIGHT)["passage"] == HEIGHT
        url = f"{site.url}/light"

    writer.save()
    writer.page.reload()
    expect(writer.references.locator("[data-confirmed=true] blockquote")).to_have_text(HEIGHT)
    expect(writer.text.get_by_role("img", name="Reference 1, not confirmed")).to_be_visible()
    tab.check_accessibility()
    assert writer.export() == f"{draft}\n"
    assert re.search(f'<li id="reference-1"><p><a [^>]*href="{url}">Skarv Light</a>', writer.export("HTML"))


def test_suggestions_survive_a_reload_and_spare_what_was_typed(writer, model):
    tab = writer.open().bring(STORY).tab
    assert "2. ## Storms (5 words)" in writer.use("read_outline")
    revision = writer.use("read_section", section=1).split()[1]
    writer.type_after("moon", " Hard.")
    assert "has changed" in writer.use("edit_section", section=1, revision=revision, markdown="# Gone")
    writer.use("edit_section", section=1, find="rises", markdown="swells", reason="More vivid.")
    writer.use("edit_section", section=1, find="Hard.", markdown="Gently.")
    writer.use("edit_section", section=2, find="Wind", markdown="Rain")
    assert writer.use("summarize_section", "Sea and wind.", section=1) == "Sea and wind."
    assert "Wind adds to it." in model.requests[-2]["messages"][-1]["content"]
    assert writer.use("suggest_structure", "Storms first.", goal="Sailors") == "Storms first."
    assert "The aim: Sailors\n\n1. # Tides" in model.requests[-2]["messages"][-1]["content"]

    writer.page.reload()
    expect(writer.suggestions.locator("del")).to_have_text(["rises", "Hard", "Wind"])
    expect(writer.suggestions.locator("ins")).to_have_text(["swells", "Gently", "Rain"])
    tab.check_accessibility()
    writer.type_after("sea", " Always.")
    writer.type_after("moon", "!")
    for _ in "Hard.!":
        writer.page.keyboard.press("Backspace")
    writer.page.keyboard.type("Slowly.")
    expect(writer.suggestions.nth(1)).to_contain_text("You have since changed these words")
    writer.suggestions.last.get_by_role("button", name="Reject").click()
    tab.button("Accept all").click()
    expect(writer.suggestions).to_have_count(1)
    expect(writer.paragraphs).to_have_text(
        ["The sea swells twice a day. Always.", "The moon pulls it. Slowly.", "Wind adds to it."]
    )

    tab.button("Versions").click()
    tab.dialog.get_by_role("listitem").last.click()
    expect(tab.dialog).to_contain_text("The sea rises twice a day.")
    tab.button("Restore").click()
    expect(writer.suggestions).to_have_count(0)
    assert writer.export() == STORY
    tab.button("Versions").click()
    tab.dialog.get_by_role("button", name="Before a restore").click()
    expect(tab.dialog).to_contain_text("Slowly.")


def test_nothing_typed_is_lost_to_another_tab_a_lost_reply_or_a_closed_tab(writer):
    other = writer.open().bring(STORY).beside()
    expect(other.text).to_be_visible()
    other.page.route(re.compile("/records"), lambda route: route.abort())
    other.type_after("sea", " Theirs.")
    other.type_after("Wind", " Gales too.")
    expect(other.status).to_contain_text("Your changes are kept in this browser.")
    writer.type_after("sea", " Mine.")
    writer.save()
    other.page.unroute_all()
    other.save()
    expect(other.page.get_by_text("Both wordings are kept")).to_be_visible()
    merged = [
        "The sea rises twice a day. Theirs.",
        "The sea rises twice a day. Mine.",
        "The moon pulls it.",
        "Wind adds to it. Gales too.",
    ]
    expect(writer.paragraphs).to_have_text(merged)

    def lose_reply(route):
        route.fetch()
        route.abort()

    other.page.route(re.compile("/records/article"), lose_reply)
    other.type_after("moon", " Sent.")
    expect(other.status).to_contain_text("Not saved yet")
    other.page.route(re.compile("/records"), lambda route: route.abort())
    other.type_after("moon", " Unsent.")
    with other.page.expect_event("close"):
        other.page.close(run_before_unload=True)
    writer.page.reload()
    merged[2] += " Sent. Unsent."
    expect(writer.paragraphs).to_have_text(merged)
    writer.save()
    writer.page.evaluate("localStorage.clear()")
    writer.page.reload()
    expect(writer.paragraphs).to_have_text(merged)

    writer.page.set_viewport_size({"width": 390, "height": 800})
    writer.tab.button("Open menu").click()
    writer.outline.last.click()
    expect(writer.text).to_be_focused()


def test_writing_by_hand_and_html_that_does_nothing(writer, site):
    """The tab fails on any attempt to load or run that the page's own policy has to stop."""
    tab, keys = writer.open().tab, writer.page.keyboard
    hostile = f'<img src="{site.url}/spy" onerror="window.ran=1"><script>window.ran=1</script>'
    writer.bring(f"# Kept\n\n{hostile}\n\n![Spy]({site.url}/spy) [x](javascript:alert(1))\n")
    assert hostile in writer.export()
    writer.type_after("Spy", "!")
    # Chromium reports a handler even in the inert document that a paste is read into.
    pasted = hostile.replace("onerror", "title")
    writer.text.evaluate(
        PASTE, {"text/html": f'<p><b>Rich</b> <a href="javascript:ran=1">link</a>{pasted}</p>'}
    )
    expect(writer.text.locator("strong")).to_have_text("Rich")
    writer.use("add_section", markdown=f"New {hostile}")
    tab.button("Accept").click()
    expect(writer.text.locator("img[src], script, a[href*=javascript]")).to_have_count(0)
    assert not re.search(r'<img|<script|href="javascript', writer.export("HTML"))
    assert (writer.page.evaluate("window.ran"), site.requests) == (None, [])

    tab.button("New article").click()
    expect(writer.text).to_have_text("")
    expect(writer.text).to_be_focused()
    keys.type("Harbours\nA **deep** one")
    tab.button("Cite").click()
    tab.field("Title").fill("Pilot book")
    tab.field("Address").fill("example.org/pilot")
    keys.press("Enter")
    expect(writer.text).to_be_focused()
    keys.type("\n## Kinds\n- tidal\n\n")
    writer.text.evaluate(PASTE, {"text/plain": "| a | b |\n|---|---|\n| 1 | 2 |"})
    tab.button("Add row").click()
    expect(writer.outline).to_have_text(["Harbours", "Kinds"])
    assert writer.export() == (
        "# Harbours\n\nA **deep** one[^1]\n\n## Kinds\n\n- tidal\n\n"
        "| a | b |\n| --- | --- |\n| 1 | 2 |\n|  |  |\n\n[^1]: [Pilot book](https://example.org/pilot)\n"
    )
    tab.button("Delete article").click()
    tab.button("Delete").click()
    expect(writer.outline).to_have_text(["Kept"])
