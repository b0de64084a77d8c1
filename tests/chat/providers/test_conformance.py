"""One set of scenarios for every adapter in WIRES. Each server refuses what its vendor would.

A scenario looks at a request only as text, so that it holds for any format.
"""

import json
import re
import uuid

import pytest

from tests.chat.providers.wires import WIRES
from tests.extensions.mcp.program import PNG
from tests.support.client import ok
from tests.support.mcp import STDIO, add_server
from tests.support.model import Gate, calls, drops, fails, says, thinks
from tests.support.server import eventually

NUMBER = {"properties": {"a": {"type": "number"}}}
# None of these has the plain object root that vendors insist on.
SCHEMAS = {"add": {"anyOf": [NUMBER]}, "look": {}, "refer": {"$ref": "#/$defs/n", "$defs": {"n": NUMBER}}}


@pytest.fixture
def connect(admin):
    """Starts a wire's server and adds it as a provider. Ask for it by its `id`."""
    servers = []

    def start(name):
        wire = WIRES[name]
        servers.append(vendor := wire.server())
        vendor.wire, vendor.models, vendor.provider = wire, wire.models, None
        vendor.start()
        form = {"name": f"test-{uuid.uuid4().hex[:8]}", "base_url": getattr(vendor, wire.address)}
        vendor.provider = ok(admin.post("admin/providers", json={**form, "api_key": vendor.key, **wire.form}))
        vendor.id = vendor.provider["models"][0]
        return vendor

    yield start
    for vendor in servers:
        if vendor.provider:
            admin.delete(f"admin/providers/{vendor.provider['id']}")
        vendor.close()


@pytest.fixture(params=WIRES)
def vendor(request, connect):
    return connect(request.param)


@pytest.fixture
def tab(user, extension):
    tools = [{"name": name, "description": name, "parameters": schema} for name, schema in SCHEMAS.items()]
    socket = user.socket()
    socket.offer(extension(tools=tools), *SCHEMAS)
    return socket


def completes(answer):
    assert answer["status"] == "complete", answer["error"]
    return answer


def last_request(vendor):
    return json.dumps(vendor.requests[-1], ensure_ascii=False)


def test_a_chat_with_reasoning_goes_on(user, vendor):
    vendor.script([thinks("Let me ", "see."), says("It is é", " 😀\u2028.")], says("Again."))
    chat = user.new_chat(system_prompt="Be brief.")
    answer = completes(user.ask(chat, "First question", vendor.id))
    assert [(part["type"], part["text"]) for part in answer["parts"]] == [
        ("reasoning", "Let me see."),
        ("text", "It is é 😀\u2028."),
    ]
    assert (answer["usage"]["input_tokens"], answer["usage"]["output_tokens"]) == (10, 5)
    assert completes(user.ask(chat, "Second question", vendor.id))["content"] == "Again."
    assert re.search("First question.*It is é.*Second question", last_request(vendor))
    assert "Be brief." in last_request(vendor)
    assert not vendor.wire.caching or f'"{vendor.wire.caching}"' in last_request(vendor)


def test_tools_are_called_and_their_results_and_reasoning_go_back(tab, vendor):
    vendor.script([thinks("Two tools."), says("Wait."), calls("add", {"a": 1}), calls("look")], says("Done."))
    answer = tab.ask("Go", vendor.id)
    tab.answer(tab.expect("tool.call.*", args={"a": 1}), result="The sum")
    tab.answer(tab.expect("tool.call.*", args={}), error="Too dark")
    assert completes(tab.ending(answer))["content"] == "Wait.\n\nDone."
    assert re.search("Wait.*The sum.*Too dark", last_request(vendor))
    assert "Two tools." in last_request(vendor)


def test_calls_that_break_the_vendors_own_rules_do_not_end_the_chat(user, vendor):
    odd = [calls("no.such/tool", "{broken", id="functions.x:0"), calls("x", id="same"), calls("x", id="same")]
    vendor.script(odd, says("Sorry."), says("Fine."))
    chat = user.new_chat()
    completes(user.ask(chat, "Go", vendor.id))
    assert completes(user.ask(chat, "More", vendor.id))["content"] == "Fine."


def test_a_stop_during_a_tool_leaves_no_call_unpaired(user, tab, vendor):
    vendor.script([thinks("Hm."), calls("add", {"a": 1})], says("Fine."))
    answer = tab.ask("Go", vendor.id)
    tab.expect("tool.call.*")
    ok(user.post(f"messages/{answer['id']}/stop"))
    assert tab.ending(answer)["status"] == "stopped"
    assert completes(user.ask(answer["conversation_id"], "More", vendor.id))["content"] == "Fine."


def test_a_stop_closes_the_request_and_the_chat_goes_on(user, vendor):
    vendor.script([thinks("Hm."), says("So far"), Gate()], says("Fine."))
    socket = user.socket()
    answer = socket.ask("Go", vendor.id)
    socket.expect("chat.message.delta", text="So far")
    ok(user.post(f"messages/{answer['id']}/stop"))
    assert socket.ending(answer)["content"] == "So far"
    eventually(lambda: vendor.disconnects == 1)
    completes(user.ask(answer["conversation_id"], "More", vendor.id))


def test_an_answer_that_only_thought_does_not_end_the_chat(user, vendor):
    vendor.script(thinks("Only this."), says("Fine."))
    chat = user.new_chat()
    user.ask(chat, "One", vendor.id)
    completes(user.ask(chat, "Two", vendor.id))


@pytest.mark.parametrize("failure", [drops(), fails(500, "Oops")], ids=["dropped", "error"])
def test_a_failure_midway_keeps_the_text_and_is_not_retried(user, vendor, failure):
    vendor.script([says("So ", "far"), gate := Gate(), failure], says("Fine."))
    if vendor.wire.reads_to_the_end:
        gate.open()
    chat, socket = user.new_chat(), user.socket()
    answer = socket.ask("Go", vendor.id, conversation_id=chat)
    while not socket.expect("chat.message.delta")["text"].endswith("far"):
        pass
    gate.open()
    answer = socket.ending(answer)
    assert (answer["status"], answer["content"], len(vendor.requests)) == ("failed", "So far", 1)
    completes(user.ask(chat, "More", vendor.id))


def test_a_refusal_is_quoted_without_the_key(user, vendor):
    # Claude Code tries a refused request again with fewer of its own features.
    vendor.script(*[fails(400, f"Not with {vendor.key}")] * 4)
    error = user.ask(user.new_chat(), "Go", vendor.id)["error"]
    assert error["code"] == "provider_rejected"
    assert "Not with [key]" in error["message"]


def test_a_tools_image_is_seen_in_its_own_turn_only(user, admin, connect):
    # All in one test, since the tool's server takes a while to start.
    painter = add_server(admin, STDIO)
    try:
        for name in WIRES:
            vendor, chat = connect(name), user.new_chat()
            vendor.script([calls("draw"), calls("weather")], says("A dot."), says("Fine."))
            completes(user.ask(chat, "Go", vendor.id))
            assert PNG in last_request(vendor), name
            completes(user.ask(chat, "More", vendor.id))
            assert PNG not in last_request(vendor), name

        blind = connect("openai")
        blind.script(calls("draw"), fails(400, "unknown variant `image_url`"), says("I cannot see it."))
        completes(user.ask(user.new_chat(), "Go", blind.id))
        assert "which the user can see and you cannot" in last_request(blind)
    finally:
        ok(admin.delete(f"admin/extensions/{painter}"))


def test_a_users_image_arrives(user, vendor):
    vendor.script(says("A dot."))
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG}"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "What is it?"}, image]}]
    ok(user.post(f"{user.url}/v1/chat/completions", json={"model": vendor.id, "messages": messages}))
    assert PNG in last_request(vendor)


@pytest.mark.parametrize(
    ("option", "value", "ability"), [("stop", "HALT", "takes_stop"), ("max_tokens", 4321, "takes_limit")]
)
def test_an_option_arrives_or_is_refused(user, vendor, option, value, ability):
    vendor.script(says("Hi"))
    body = {"model": vendor.id, "messages": [{"role": "user", "content": "Go"}], option: value}
    response = user.post(f"{user.url}/v1/chat/completions", json=body)
    if getattr(vendor.wire, ability):
        ok(response)
        assert str(value) in last_request(vendor)
    else:
        assert (response.json()["error"]["code"], vendor.requests) == ("unsupported_parameter", [])


def test_one_chat_with_tools_and_reasoning_changes_provider_on_every_turn(user, tab, connect):
    vendors = {name: connect(name) for name in WIRES}
    chat = user.new_chat(system_prompt="Be brief.")
    for turn, name in enumerate([*WIRES, *WIRES]):
        vendor = vendors[name]
        thought = f"Thought of {name}."
        vendor.script([thinks(thought), calls("add", {"a": turn})], [thinks(thought), says(f"Answer {turn}")])
        answer = tab.ask(f"Question {turn}", vendor.id, conversation_id=chat)
        tab.answer(tab.expect("tool.call.*", args={"a": turn}), result=f"Result {turn}")
        assert completes(tab.ending(answer))["content"] == f"Answer {turn}"
        sent = last_request(vendor)
        assert set(re.findall(r"Thought of (.+?)\.", sent)) == {name}
        so_far = [f"{what} {n}" for n in range(turn + 1) for what in ("Question", "Result", "Answer")]
        assert re.findall(r"(?:Question|Result|Answer) \d+", sent) == so_far[:-1]
