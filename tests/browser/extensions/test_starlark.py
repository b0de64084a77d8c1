"""The script editor under the strict CSP, and a script's events and rejections as a user meets them."""

from playwright.sync_api import expect

from extensions.models import Extension
from tests.browser.extensions.hosts import drawn_by, script
from tests.extensions.starlark.scripts import fields_for


def test_an_admin_writes_tries_and_approves_a_script(server, admin, new_tab):
    tab = new_tab(server.url, admin).open("/admin/extensions/extension/")
    page = tab.page
    page.get_by_role("link", name="Write a script").click()
    source = tab.field("Script:")
    working = source.input_value()
    source.fill(working.replace("split()", "split() + missing"))

    tab.button("Try it").click()
    expect(page.locator(".errorlist")).to_contain_text("main.star, line 2, column 49: Variable `missing`")
    expect(page.locator(".gutter mark")).to_have_text("2")
    assert source.evaluate("box => box.value.slice(box.selectionStart)").startswith("missing")

    source.fill(working)
    page.get_by_label("Arguments").fill('{"text": "one two"}')
    tab.button("Try it").click()
    expect(page.get_by_role("status")).to_contain_text('{"words": 2}')

    try:
        tab.button("Save as a new release").click()
        tab.button("Approve").click()
        expect(page.get_by_role("link", name="Edit the script")).to_be_visible()
        assert tab.open().call("count_words", '{"text": "a b c"}') == '{"words": 3}'
    finally:
        Extension.objects.filter(slug="my-script").delete()


def test_a_browser_extension_hears_a_script_and_the_user_reads_a_rejection(tab, extension):
    source = """
        def on_chat_message_send(ctx, event):
            ctx.events.publish("audit.seen", {"length": len(event["content"])})
            return ctx.reject("Ask <b>nicely</b>.")
    """
    extension(**fields_for(source, permissions=["events:audit.*"]))
    body = """ctx.events.on("audit.seen", (data) => ctx.ui.inject("sidebar", `Seen ${data.length}`));
              ctx.ui.inject("sidebar", "Listening");"""
    listener = extension(
        script("test-ear", body), id="test-ear", permissions=["events:audit.*", "dom:sidebar"]
    )
    expect(drawn_by(tab.open(), listener)).to_have_text("Listening")

    tab.ask("Hello", until="failed")

    expect(drawn_by(tab, listener)).to_have_text("Seen 5")
    expect(tab.answer).to_contain_text("rejected the message: Ask <b>nicely</b>.")
