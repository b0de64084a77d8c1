import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.client import ok, signed_in
from tests.support.model import calls, says
from tests.support.server import free_port


@pytest.mark.bundled
def test_from_the_printed_link_to_a_tool_call(new_server, new_tab, model):
    server = new_server()
    tab = new_tab(server.url, viewport={"width": 1280, "height": 700})
    tab.page.goto(server.setup_link)
    tab.create_admin("short")
    expect(tab.page.get_by_role("alert").first).to_contain_text("too short")
    tab.create_admin()

    expect(tab.page.get_by_role("heading", name="Connect a model")).to_be_visible()
    tab.field("Provider").select_option(label="Other, OpenAI-compatible")
    expect(tab.button("Test and add")).to_be_in_viewport(ratio=0.9)
    tab.field("Base URL").fill(model.url)
    tab.field("API key (optional)").fill("sk-wrong")
    tab.button("Test and add").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("key")
    expect(tab.field("Base URL")).to_have_value(model.url)
    tab.field("API key (optional)").fill(f" {model.key} ")
    tab.button("Test and add").click()
    expect(tab.button("Model: scripted")).to_be_visible()

    model.script(calls("calculate", {"expression": "6 * (3 + 4)"}), says("It is ", "**42**."))
    tab.ask("What is six times seven?")
    expect(tab.text).to_have_text("It is 42.")
    assert model.request(2)["messages"][-1]["content"] == "42"
    tab.answer.get_by_text("Ran in your browser").click()
    expect(tab.answer.get_by_text('"expression": "6 * (3 + 4)"')).to_be_visible()
    expect(tab.answer).to_contain_text("20 tokens in, 10 out")

    tab.page.goto(server.setup_link)
    expect(tab.page.get_by_role("heading")).to_have_text("This link no longer works")


@pytest.mark.bundled
def test_mounted_under_a_prefix_on_plain_http(new_server, new_tab):
    port = free_port()
    url = f"http://switchboard.test:{port}/chat"
    server = new_server(port=port, SWITCHBOARD_PUBLIC_URL=f"{url}/")
    tab = new_tab(url)
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    tab.page.on("websocket", lambda socket: requested.append(socket.url.replace("ws:", "http:")))
    tab.page.goto(server.setup_link)
    tab.create_admin()
    assert tab.page.evaluate("isSecureContext") is False

    tab.button("Try Loopback").click()
    expect(tab.page.get_by_text("Loopback is not a language model")).to_be_visible()
    assert tab.call("calculate", '{"expression": "2^10"}') == "1024"
    tab.ask("So $x^2$\n\n```python\nimport this\n```")
    tab.page.reload()
    expect(tab.answer.locator(".katex")).to_be_visible()
    expect(tab.answer.locator(".hljs-keyword")).to_have_text("import")
    tab.answer.get_by_role("button", name="Copy code").click()
    tab.composer.press("ControlOrMeta+v")
    expect(tab.composer).to_have_value("import this")

    private = {"name": "private.txt", "mimeType": "text/plain", "buffer": b"Mine"}
    tab.page.locator(".composer [type=file]").set_input_files(private)
    expect(tab.page.get_by_text("1 file attached")).to_be_attached()
    tab.open_settings("General")
    tab.button("Sign out").click()
    expect(tab.page).to_have_url(f"{url}/login")
    assert "private.txt" not in tab.page.evaluate("JSON.stringify(localStorage)")
    tab.sign_in("ada", "a long enough secret")
    expect(tab.composer).to_have_value("")
    assert [each for each in requested if not each.startswith((f"{url}/", "blob:"))] == []


def test_sign_in_leads_back_to_the_chat(new_tab, server, user):
    chat = user.new_chat()
    user.ask(chat, "Remember me")
    tab = new_tab(server.url).open(f"/c/{chat}")
    tab.sign_in(user.username, "wrong")
    expect(tab.page.get_by_role("alert")).to_contain_text("not correct")
    tab.sign_in(user.username, user.password)
    expect(tab.questions).to_have_text(["Remember me"])


def test_signing_out_reaches_the_other_tabs(tab):
    other = tab.open_beside("/")
    other.ask("Hello")
    tab.open().open_settings("General")
    tab.button("Sign out").click()
    expect(other.page).to_have_url(re.compile("/login"))


def test_a_token_is_shown_once_and_can_be_revoked(tab, user):
    tab.open().open_settings("API tokens")
    expect(tab.button("Providers")).to_have_count(0)
    tab.field("Token name").fill("Laptop")
    tab.button("Create token").click()
    token = tab.page.locator(".fresh-token code").inner_text()
    bearer = {"Authorization": f"Bearer {token}"}
    assert ok(user.get("me", headers=bearer))["id"] == user.id

    tab.button("General").click()
    tab.button("API tokens").click()
    tab.button("Revoke Laptop").click()
    expect(tab.page.get_by_text(token)).to_have_count(0)
    tab.button("Revoke").click()
    expect(tab.button("Revoke Laptop")).to_have_count(0)
    assert user.get("me", headers=bearer).status_code == 401


def test_the_theme_is_kept_and_the_password_can_be_changed(tab, user):
    tab.open().open_settings("General")
    tab.field("Dark").check()
    tab.page.get_by_role("link", name="Change password").click()
    expect(tab.page.locator("html")).to_have_css("color-scheme", "dark")
    for name, value in {
        "oldpassword": user.password,
        "password1": "new and long 1",
        "password2": "new and long 1",
    }.items():
        tab.page.locator(f"[name={name}]").fill(value)
    tab.button("Change password").click()
    tab.ask("Still signed in")
    with closing(signed_in(tab.url, user.username, "new and long 1")) as session:
        assert ok(session.get("/api/v1/me"))["id"] == user.id


def test_an_admin_refreshes_searches_and_removes_500_models(new_tab, server, admin, model):
    name = model.provider["name"]
    model.models = [f"vendor/model-{number:03}" for number in range(500)]
    tab = new_tab(server.url, admin).open()
    tab.open_settings("Providers")
    tab.button(f"Refresh {name}").click()
    expect(tab.dialog).to_contain_text("500 models")
    tab.button("Close").click()

    tab.page.get_by_role("button", name="Model:").click()
    expect(tab.page.get_by_role("option", name="not a language model")).to_have_count(1)
    tab.page.keyboard.type("VENDOR model-49")
    expect(tab.page.get_by_role("option")).to_have_count(10)
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    expect(tab.composer).to_be_focused()
    tab.page.reload()
    expect(tab.button("Model: vendor/model-491")).to_be_visible()

    tab.open_settings("Providers")
    tab.button(f"Remove {name}").click()
    tab.button("Remove").click()
    expect(tab.page.locator(".model-button")).not_to_contain_text("model-491")
