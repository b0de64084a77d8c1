"""Tools from every tier, as the user meets them."""

import json
import signal

import pytest
from playwright.sync_api import expect

from tests.extensions.sidecar.support import puppet_fields
from tests.support import mcp_client
from tests.support.client import Client, ok
from tests.support.mcp import STDIO, add_server
from tests.support.model import calls, says
from tests.support.packages import write_package
from tests.support.server import eventually


@pytest.mark.bundled
def test_one_answer_runs_all_four_kinds_across_a_restart(new_server, new_tab, model):
    server = new_server()
    tab = new_tab(server.url)
    tab.page.goto(server.setup_link)
    tab.create_admin()
    expect(tab.composer).to_be_visible()
    admin = Client(server.url, server.run("create_token", "ada").stdout.strip())
    ok(
        admin.post(
            "admin/providers",
            json={"name": "p", "kind": "openai", "base_url": model.url, "api_key": model.key},
        )
    )
    add_server(admin, STDIO)
    shout = {
        "files": {"main.star": 'def shout(ctx, args):\n    return args["text"].upper()\n'},
        "entry": "main.star",
    }
    server.run(
        "install_extension", write_package(server.folder, tier="starlark", tools=[{"name": "shout"}], **shout)
    )
    server.run("new_extension", "counter", "--tier", "sidecar")
    manifest = server.folder / "counter" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"read_only": true', '"read_only": false'))
    server.run("install_extension", "counter")
    assert eventually(
        lambda: {"shout", "count_words", "add"} <= {t["name"] for t in ok(admin.get("tools"))["results"]}
    )
    model.script(
        [
            calls("calculate", {"expression": "6*7"}),
            calls("shout", {"text": "hi"}),
            calls("count_words", {"text": "one two three"}),
            calls("add", {"a": 2, "b": 3}),
            calls("write", {"text": "milk"}),
        ],
        says("All done."),
    )
    prompts = tab.page.get_by_role("region", name="Approval needed")
    tab.open("/?model=p/scripted").ask("Use them all", until="awaiting_approval")
    expect(prompts).to_have_count(2)

    server.stop(signal.SIGKILL)
    expect(tab.page.get_by_text("Reconnecting")).to_be_visible()
    server.start()
    prompts.filter(has_text="milk").get_by_role("button", name="Deny").click()
    expect(prompts).to_have_count(1)
    prompts.filter(has_text="one two three").get_by_role("button", name="Allow once").click()

    tab.wait_until("complete")
    expect(tab.answer.locator(".tool-call summary .hint")).to_have_text(
        ["Ran in your browser", "Ran on the server", "Ran in a sidecar", "Ran on an MCP server", "Denied"]
    )
    told = [message["content"] for message in model.request(2)["messages"] if message["role"] == "tool"]
    assert (told[:2], json.loads(told[2]), told[3]) == (["42", "HI"], {"words": 3}, "5")
    assert "denied" in told[4]
    assert {tuple(tool["function"]) for tool in model.request(1)["tools"]} == {
        ("name", "description", "parameters")
    }


def test_the_official_client_calls_a_browser_tool_once_the_user_approves(tab, user, tool):
    tool("({ node }) => `Drained ${node}`", name="drain", permissions=["api:GET /api/v1/me"])
    tab.open().ask("Waits until every tool is offered")

    calling = mcp_client.call(tab.url, user.token, "drain", node="node-3")

    expect(tab.dialog).to_contain_text("A program with your API token asks for it")
    tab.button("Allow once").click()
    assert eventually(lambda: tab.page.wait_for_timeout(20) or calling.done())
    assert calling.result().content[0].text == "Drained node-3"
    expect(tab.page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.bundled
def test_tools_are_chosen_before_the_first_message_and_an_always_is_withdrawn(tab, tool):
    tool("() => 'drained'", name="drain", permissions=["api:GET /api/v1/me"])
    tab.open().button("Tools").click()
    tab.dialog.get_by_role("checkbox", name="calculate").uncheck()
    tab.button("Save").click()

    tab.ask('call calculate {"expression": "1"}')
    expect(tab.text).to_contain_text("no tool named calculate")
    tab.ask("call drain {}", until="awaiting_approval")
    tab.button("Always allow").click()
    tab.wait_until("complete")
    tab.page.reload()
    tab.page.get_by_role("button", name="Tools").click()
    expect(tab.dialog.get_by_role("checkbox", name="calculate")).not_to_be_checked()
    tab.dialog.get_by_role("button", name="Withdraw").click()
    expect(tab.dialog).to_contain_text("Asks first")
    tab.button("Cancel").click()
    tab.ask("call drain {}", until="awaiting_approval")


@pytest.mark.bundled
def test_a_turn_at_its_round_limit_offers_to_continue(tab, model):
    model.script(*(calls("local_time") for _ in range(25)), says("Finished."))
    tab.open(model=model).ask("Keep going", until="failed")

    tab.button("Continue").click()

    expect(tab.text).to_have_text("Finished.")
    assert sum(message["role"] == "tool" for message in model.request(26)["messages"]) == 25


def test_progress_images_and_sources_are_shown(tab, user, admin, extension, tmp_path):
    slug = add_server(admin, STDIO)
    try:
        tab.open().call("draw")
        expect(tab.answer.get_by_role("img", name="From draw")).to_be_visible()
        tab.start(f"call slow {json.dumps({'marker': str(tmp_path / 'cancelled')})}")
        expect(tab.answer).to_contain_text("25% · Warming up")
        tab.button("Stop").click()

        extension(**puppet_fields())
        found = json.dumps(
            {"result": "Found.", "sources": [{"title": "A page", "url": "https://example.org/a"}]}
        )
        assert eventually(lambda: '"act"' in user.get("tools").text)
        tab.call("act", json.dumps({"do": "answer", "body": found}))
        link = tab.answer.get_by_role("list", name="Sources").get_by_role("link", name="A page example.org")
        expect(link).to_have_attribute("href", "https://example.org/a")
    finally:
        ok(admin.delete(f"admin/extensions/{slug}"))
