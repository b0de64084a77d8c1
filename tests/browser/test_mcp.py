import json

import pytest
from playwright.sync_api import expect

from extensions.models import Extension
from tests.support.client import ok
from tests.support.mcp import STDIO, add_server, remote


@pytest.fixture(autouse=True)
def leave_no_extensions(server):
    yield
    Extension.objects.filter(slug__startswith="test-").delete()


@pytest.fixture
def app(admin, tab):
    add_server(admin, STDIO)
    tab.open().ask('call counter {"start": 7}')
    frame = tab.page.frame_locator(".mcp-app iframe")
    expect(frame.locator("#count")).to_have_text("7")
    return frame


def click(app, name):
    app.get_by_role("button", name=name, exact=True).click()


def test_an_app_gets_its_input_and_calls_its_tools_also_after_a_reload(app, tab):
    expect(app.locator("#input")).to_have_text("7")
    click(app, "Increment")
    tab.button("Deny").click()
    expect(app.locator("#outcome")).to_contain_text("The user denied this call")
    click(app, "Call the model's tool")
    expect(app.locator("#outcome")).to_contain_text("no such tool counter")

    sent = []
    tab.page.on(
        "websocket", lambda socket: socket.on("framesent", lambda text: sent.append(json.loads(text)))
    )
    tab.page.reload()
    expect(app.locator("#count")).to_have_text("7")
    click(app, "Increment")
    tab.button("Allow once").click()
    expect(app.locator("#count")).to_have_text("8")
    tab.ask("Thanks")
    assert [frame["data"]["decision"] for frame in sent if frame["event"] == "tool.decide"] == ["once"]


def test_an_app_follows_the_theme_and_sets_its_height(app, tab):
    expect(app.locator("#theme")).to_have_text("light")
    tab.page.emulate_media(color_scheme="dark")
    expect(app.locator("#theme")).to_have_text("dark")
    click(app, "Grow")
    expect(tab.page.locator(".mcp-app iframe")).to_have_css("height", "444px")


def test_an_app_has_nothing_of_our_origin(app):
    reach = """() => [() => document.cookie, () => parent.document, () => localStorage.length].map(
        (attempt) => { try { attempt() } catch (error) { return error.name } }).concat(origin)"""
    assert app.locator("body").evaluate(reach) == [*["SecurityError"] * 3, "null"]


def test_the_user_confirms_an_apps_links_and_messages(app, tab):
    click(app, "Open a script")
    expect(app.locator("#outcome")).to_have_text('{"isError":true}')

    tab.page.context.route("https://example.com/**", lambda route: route.fulfill(body="The docs"))
    click(app, "Open the docs")
    with tab.page.context.expect_page() as opened:
        tab.button("Open").click()
    expect(opened.value).to_have_url("https://example.com/docs")
    opened.value.close()

    consent = tab.page.locator(".mcp-app")
    click(app, "Tell the chat")
    consent.get_by_role("button", name="Cancel").click()
    expect(app.locator("#outcome")).to_have_text('{"isError":true}')
    click(app, "Tell the chat")
    consent.get_by_role("button", name="Send").click()
    expect(tab.questions).to_contain_text(["call counter", "The count is high"])
    expect(tab.questions).to_have_count(2)


def test_an_admin_adds_a_server_and_a_user_signs_in_to_it(server, new_tab, admin, tab):
    page = new_tab(server.url, admin).open("/admin/extensions/extension/").page
    page.get_by_role("link", name="Add MCP servers").click()
    page.get_by_label("URL or JSON").fill('{"mcpServers": {"test-typo": {"command": "npxx"}}}')
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".errorlist")).to_have_text(
        "test-typo: There is no program npxx on the server's PATH."
    )

    with remote("oauth") as service:
        page.get_by_label("URL or JSON").fill(
            json.dumps({"servers": {"test-accounts": {"url": service.url}}})
        )
        page.get_by_role("button", name="Add", exact=True).click()
        for link in ("Sign in to it", "Continue to", "Review its tools"):
            page.get_by_role("link", name=link).click()
        page.get_by_role("button", name="Approve").click()
        expect(page.locator(".messagelist")).to_contain_text("is now the running release")
        assert ok(admin.get("admin/extensions/test-accounts"))["is_for_everyone"]

        tab.open().ask("call about {}")
        with tab.page.context.expect_page() as opened:
            tab.answer.get_by_role("link", name="Sign in").click()
        opened.value.get_by_role("link", name="Continue to").click()
        expect(opened.value.get_by_role("heading")).to_have_text("You are signed in to test-accounts")
        assert json.loads(tab.call("about"))["account"] == "account-2"
