"""An extension that sends few messages, and still takes more than its share."""

import json
import socket

import pytest
from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, script
from tests.support.client import ok

LISTENS = """for (let n = 0; n < 201; n++) ctx.events.on("test.big", () => {});"""
REFLOWS = """const text = document.createElement("div");
    text.innerHTML = `<p>${"<b>word </b>".repeat(200)}</p>`.repeat(100);
    ctx.ui.inject("sidebar", text);
    let step = 0;
    setInterval(() => { text.style.fontSize = `${8 + ++step / 100}px` }, 20);"""


@pytest.mark.parametrize(
    ("body", "reason"), [(LISTENS, "over 200 listeners"), (REFLOWS, "too busy")], ids=["listeners", "layout"]
)
def test_one_that_would_freeze_the_page_is_stopped(tab, extension, body, reason):
    extension(script("test-hog", body), id="test-hog", permissions=["dom:sidebar", "events:test.*"])

    expect(tab.open().page.get_by_role("alert")).to_contain_text(reason)
    tab.ask("Still here")


def test_slow_requests_leave_the_page_its_connections(tab, admin, extension):
    body = """for (let n = 0; n < 20; n++) ctx.net.fetch("slow", `/${n}`).catch(() => {});
        ctx.ui.inject("sidebar", "Asked");"""
    net = {
        "settings": {"where": {"type": "string", "scope": "admin"}},
        "connections": {"slow": {"url_setting": "where", "allow": ["GET /*"]}},
    }
    extension(script("test-hog", body), id="test-hog", permissions=["dom:sidebar", "net:slow"], **net)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        where = f"http://127.0.0.1:{silent.getsockname()[1]}"
        ok(admin.put("admin/extensions/test-hog", json={"settings": {"where": where}}))
        expect(drawn_by(tab.open(), "test-hog")).to_have_text("Asked")

        assert tab.page.evaluate(
            "fetch('/healthz', { signal: AbortSignal.timeout(20000) }).then(({ ok }) => ok)"
        )


def framed(extension, html):
    body = f'ctx.ui.inject("sidebar", ctx.ui.frame({{ title: "Box", html: {json.dumps(html)} }}))'
    extension(script("test-hog", body), id="test-hog", permissions=["dom:sidebar", "dom:frame"])


def test_a_frame_cannot_keep_the_keyboard(tab, extension):
    framed(
        extension, "<input id=box><script>console.log('Up'); setInterval(() => box.focus(), 1000)</script>"
    )
    # Looking for the frame could miss the second for which it is there.
    with tab.page.expect_console_message(lambda line: line.text == "Up"):
        frame = tab.open().page.locator("iframe[title=Box]")

    expect(frame).to_have_count(0)
    expect(tab.composer).to_be_focused()


def test_a_frame_that_is_clicked_gets_the_keyboard(tab, extension):
    framed(extension, "<input>")
    box = tab.open().page.frame_locator("iframe[title=Box]").locator("input")
    expect(tab.composer).to_be_focused()

    box.click()
    tab.page.wait_for_timeout(500)
    tab.page.keyboard.type("Mine")

    expect(box).to_have_value("Mine")


def test_a_stopped_extension_leaves_no_prompt(tab, admin, extension, tool):
    tool("() => 'drained'", name="drain", permissions=["api:GET /api/v1/me"])
    body = 'for (const _ of "ab") ctx.tools.call("test-drain", "drain").catch(() => {})'
    needs = {"permissions": ["tools:test-drain"], "dependencies": {"test-drain": "*"}}
    extension(script("test-hog", body), id="test-hog", **needs)
    expect(tab.open().dialog).to_contain_text("Run drain?")

    ok(admin.put("admin/extensions/test-hog", json={"is_enabled": False}))

    expect(tab.button("Allow once")).to_have_count(0)


def test_large_records_one_after_another_are_no_flood_in_the_page(tab, tool):
    handler = """async () => {
        const { records } = ctx.storage;
        await Promise.all(["a", "b"].map((key) => records.put(key, "x".repeat(6e6))));
        return (await records.list()).length;
    }"""
    tool(handler, permissions=["page:full", "storage:user"], read_only=True)

    assert tab.open().call("probe") == "2"
