import asyncio
from contextlib import suppress

import httpx2
import pytest

from tests.support import mcp_client
from tests.support.client import Client, ok, refusal, signed_in
from tests.support.server import eventually
from tools.models import Call

TOOLS = [{"name": "drain", "parameters": {"required": ["node"]}}, {"name": "peek", "read_only": True}]


@pytest.fixture
def tab(user, extension):
    socket = user.socket()
    socket.offer(extension(permissions=["api:GET /api/v1/me"], tools=TOOLS), "drain", "peek")
    return socket


@pytest.fixture
def token(user):
    return ok(user.post("tokens", json={"name": "Agent"}))["token"]


def told(result):
    return result.is_error, result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_lists_and_calls_the_tools_in_the_users_tab(server, stranger, tab, token, mode):
    async def use(client):
        return (await client.list_tools()).tools, await client.call_tool("peek", {"at": "a\0b"})

    session = mcp_client.start(server.url, token, use, mode=mode)
    tab.answer(call := tab.expect("tool.call.*", args={"at": "ab"}), result="seen")

    tools, result = session.result()
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {"drain": False, "peek": True}
    assert told(result) == (False, "seen")
    record = Call.objects.get(pk=call["callId"])
    assert (record.caller, record.outcome) == ("/mcp", "ok")
    assert "no tool named peek" in told(mcp_client.call(server.url, stranger.token, "peek").result())[1]


def test_the_token_that_made_a_call_cannot_approve_it(server, user, stranger, tab, token):
    calling = mcp_client.call(server.url, token, "drain", node="node-3")
    call = {"id": tab.expect("tool.approval", caller="/mcp", args={"node": "node-3"})["callId"]}
    agent = Client(server.url, token)

    assert refusal(agent.decide(call, "once")) == (403, "forbidden")
    (socket := agent.socket()).send("tool.decide", callId=call["id"], decision="always")
    assert socket.expect("error")["code"] == "forbidden"
    assert refusal(stranger.decide(call, "once")) == (404, "not_found")
    assert ok(user.decide(call, "once")) == {"id": call["id"], "decision": "once"}
    tab.answer(tab.expect("tool.call.*"), result="drained")

    assert told(calling.result()) == (False, "drained")
    assert refusal(user.decide(call, "once")) == (409, "conflict")


def test_a_denial_and_wrong_arguments_are_tool_errors(server, user, tab, token):
    assert "'node' is a required property" in told(mcp_client.call(server.url, token, "drain").result())[1]
    calling = mcp_client.call(server.url, token, "drain", node="node-3")
    tab.expect("tool.approval")

    late = user.socket()
    late.send("tool.decide", callId=late.expect("tool.approval")["callId"], decision="deny")

    assert told(calling.result()) == (True, "The user denied this call, so it did not run.")
    tab.expect("tool.invoked")
    assert tab.all_seen("tool.call.*") == []


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_that_gives_up_takes_its_prompt_with_it(server, user, tab, token, mode):
    async def impatient(client):
        calling = asyncio.ensure_future(client.call_tool("drain", {"node": "node-3"}))
        await asyncio.to_thread(tab.expect, "tool.approval")
        calling.cancel()
        with suppress(asyncio.CancelledError):
            await calling

    mcp_client.start(server.url, token, impatient, mode=mode).result()

    call_id = tab.expect("tool.invoked")["id"]
    assert eventually(lambda: Call.objects.get(pk=call_id).outcome == "not_run")


def test_only_a_token_opens_it(server, user):
    browser = signed_in(server.url, user.username, user.password)

    for response in (httpx2.post(f"{server.url}/mcp", json={}), browser.post("/mcp", json={})):
        assert refusal(response) == (401, "not_authenticated")
    assert 400 <= user.post(f"{server.url}/mcp", content=b"{").status_code < 500


def test_a_token_for_mcp_alone_opens_nothing_else(server, user, tab):
    agent = Client(server.url, ok(user.post("tokens", json={"name": "Agent", "is_mcp_only": True}))["token"])

    assert (
        len(mcp_client.start(server.url, agent.token, lambda client: client.list_tools()).result().tools) == 2
    )
    assert refusal(agent.post("tokens", json={"name": "Another"})) == (403, "forbidden")
    assert agent.post(f"conversations/{user.new_chat()}/messages").status_code == 403
    assert agent.get(f"{server.url}/v1/models").status_code == 403
