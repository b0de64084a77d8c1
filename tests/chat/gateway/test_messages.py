"""/v1/messages, through the official client."""

import json

import anthropic
import pytest

from chat.models import UsageRecord
from tests.chat.providers.frames import delta, finish, fragment
from tests.extensions.mcp.program import PNG
from tests.support.client import LOOPBACK, ok
from tests.support.model import calls, fails, raw, says, thinks
from tests.support.server import PATIENCE, eventually

HELLO = [{"role": "user", "content": "Hello"}]
THINKING = {"type": "adaptive"}
MARK = {"cache_control": {"type": "ephemeral"}}
ADD = {"name": "add", "input_schema": {"type": "object", "properties": {"a": {"type": "number"}}}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}


@pytest.fixture
def claude(user):
    with anthropic.Anthropic(
        base_url=user.url, api_key=user.token, max_retries=0, timeout=PATIENCE
    ) as official:
        yield official


@pytest.fixture(params=["whole", "streamed"])
def create(request, claude):
    def ask(model_id, messages=HELLO, **fields):
        fields = {"model": model_id, "messages": messages, "max_tokens": 100, **fields}
        if request.param == "whole":
            return claude.messages.create(**fields)
        with claude.messages.stream(**fields) as stream:
            return stream.get_final_message()

    return ask


@pytest.fixture
def send(user):
    def post(model_id, headers=None, **fields):
        body = {"model": model_id, "messages": HELLO, "max_tokens": 100, **fields}
        return user.post(f"{user.url}/v1/messages", json=body, headers=headers)

    return post


def answered(message, *content):
    """The history after a message, with a result for each of its calls."""
    uses = [block for block in message.content if block.type == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": use.id, "content": list(content)} for use in uses]
    return [*HELLO, message.to_param(), {"role": "user", "content": results}]


@pytest.mark.parametrize("kind", ["openai", "anthropic", "responses"])
def test_a_tool_loop_with_thinking_and_an_image(create, user, upstream, add, kind):
    model_id = add(kind=kind)
    upstream.script(
        [thinks("Let me ", "add."), says("One ", "é😀"), calls("add", {"a": 1})], says("It is 1.")
    )
    fields = {"tools": [ADD], "thinking": THINKING, "system": [{"type": "text", "text": "Be brief.", **MARK}]}
    first = create(model_id, **fields)
    thought, text, *_, use = first.content
    assert (thought.thinking, text.text, use.name, use.input) == ("Let me add.", "One é😀", "add", {"a": 1})
    assert (first.model, first.stop_reason) == (model_id, "tool_use")
    assert (first.usage.input_tokens, first.usage.output_tokens) == (10, 5)

    second = create(model_id, answered(first, {"type": "text", "text": "The sum"}, IMAGE), **fields)
    assert (second.content[0].text, second.stop_reason) == ("It is 1.", "end_turn")
    sent = json.dumps(upstream.request(2))
    assert [sent.count(each) for each in ("Be brief.", "Let me add.", "The sum", PNG)] == [1, 1, 1, 1]
    assert kind != "responses" or '"phase": "commentary"' in sent
    eventually(lambda: UsageRecord.objects.filter(user_id=user.id, output_tokens=5).count() == 2)


def test_thinking_that_was_not_asked_for_is_hidden_and_still_goes_back(create, upstream, add):
    model_id = add(kind="responses")
    upstream.script([thinks("Hm."), calls("add", "{broken")], [thinks("So."), says("Done")])
    first = create(model_id, tools=[ADD])
    assert first.content[-1].input == {"INVALID_JSON": "{broken"}
    assert [block.type for block in create(model_id, answered(first), tools=[ADD]).content] == ["text"]
    assert upstream.request(2)["input"][1]["summary"][0]["text"] == "Hm."


def test_a_calls_signature_goes_back(create, upstream, add):
    signed = {"google": {"thought_signature": "abc"}}
    upstream.script(raw(fragment("add", id="a.b"), delta(extra_content=signed), finish()), says("Done"))
    model_id = add()
    create(model_id, answered(create(model_id, tools=[ADD])), tools=[ADD])
    assert upstream.request(2)["messages"][1]["tool_calls"][0]["extra_content"] == signed


def test_signatures_go_only_to_whoever_issued_them(claude, upstream, add):
    models = [add(kind=kind) for kind in ("anthropic", "responses", "anthropic", "openai")]
    foreign = {"type": "thinking", "thinking": "Thought 9", "signature": "from elsewhere"}
    messages = [*HELLO, {"role": "assistant", "content": [foreign]}, *HELLO]
    for turn, model_id in enumerate([*models, *models[:2]]):
        upstream.script([thinks(f"Thought {turn}"), says("Hi")])
        answer = claude.messages.create(model=model_id, messages=messages, max_tokens=9, thinking=THINKING)
        messages += [answer.to_param(), *HELLO]
        sent = json.dumps(upstream.requests[-1])
        assert [n for n in range(10) if f"Thought {n}" in sent] == ([turn - 4] if turn >= 4 else [])


def test_an_anthropic_model_gets_the_request_whole(send, upstream, add):
    upstream.script(says("Hi"))
    fields = {
        "system": [{"type": "text", "text": "Be brief.", **MARK}],
        "tools": [{**ADD, **MARK, "strict": True}],
        "service_tier": "standard_only",
    }
    headers = {"anthropic-beta": "one-2026-01-01, two", "anthropic-version": "2023-06-01"}
    ok(send(add(kind="anthropic"), headers, **fields))
    assert upstream.request(1) == {"model": "scripted", "messages": HELLO, "max_tokens": 100, **fields}
    assert {name: upstream.headers[0][name] for name in headers} == headers


def test_an_anthropic_models_own_blocks_and_ending_are_passed_on(claude, upstream, add):
    search = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
    usage = {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 1}
    ending = {"stop_reason": "stop_sequence", "stop_sequence": "END"}
    upstream.script(
        raw(
            {"type": "message_start", "message": {"id": "msg_1", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": search},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 7}},
        )
    )
    with claude.messages.stream(model=add(kind="anthropic"), messages=HELLO, max_tokens=9) as stream:
        message = stream.get_final_message()
    assert (message.id, message.content[0].name, message.stop_sequence) == ("msg_1", "web_search", "END")
    counts = message.usage
    assert (counts.input_tokens, counts.cache_read_input_tokens, counts.output_tokens) == (3, 40, 7)


def test_options_are_translated(send, upstream, add):
    upstream.script(says("{}"))
    schema = {"type": "object"}
    fields = {
        "tools": [{"name": "add", "input_schema": {"anyOf": [ADD["input_schema"]]}, **MARK}],
        "tool_choice": {"type": "tool", "name": "add", "disable_parallel_tool_use": True},
        "thinking": {"type": "enabled", "budget_tokens": 5000},
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
        "metadata": {"user_id": "x" * 200},
        "stop_sequences": ["END"],
        "temperature": 0,
    }
    ok(send(add(preset="openai"), **fields))
    expected = {
        "tool_choice": {"type": "function", "function": {"name": "add"}},
        "parallel_tool_calls": False,
        "reasoning_effort": "medium",
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        "stop": ["END"],
        "temperature": 0,
        "max_completion_tokens": 100,
    }
    sent = upstream.request(1)
    assert {name: sent[name] for name in expected} == expected
    assert len(sent["user"]) == len(sent["prompt_cache_key"]) == 32


def test_what_cannot_be_translated_is_refused_by_name(send):
    use = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "add", "input": {}}]}
    pdf = {"type": "document", "source": {"type": "url", "url": "https://example.org/a.pdf"}}
    for named, fields in {
        "top_k": {"top_k": 5},
        "tools[0].type": {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
        "messages[0].content[0].document": {"messages": [{"role": "user", "content": [pdf]}]},
        "messages[0].content[0]": {"messages": [{"role": "user", "content": [7]}]},
        "messages": {"messages": [*HELLO, use, *HELLO]},
        "max_tokens": {"max_tokens": "many"},
    }.items():
        response = send(LOOPBACK, **fields)
        assert (response.status_code, response.json()["error"]["type"]) == (400, "invalid_request_error")
        assert response.json()["error"]["message"].startswith(f"{named}: ")


def test_errors_have_anthropics_shape(create, upstream, add):
    with pytest.raises(anthropic.NotFoundError) as missing:
        create("no/such")
    assert (missing.value.body["type"], missing.value.body["error"]["type"]) == ("error", "not_found_error")
    upstream.script(fails(400, "maximum context length"), fails(429, "Slow down", {"Retry-After": "30"}))
    model_id = add()
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
        create(model_id)
    with pytest.raises(anthropic.RateLimitError) as limited:
        create(model_id)
    assert int(limited.value.response.headers["retry-after"]) > 20


def test_a_failure_has_its_status_until_output_has_come(claude, upstream, either):
    upstream.script([says("So far"), fails(500, "Oops")])
    texts = []
    with (
        pytest.raises(anthropic.APIStatusError, match="Oops"),
        claude.messages.stream(model=either, messages=HELLO, max_tokens=9) as stream,
    ):
        texts.extend(stream.text_stream)
    assert texts == ["So far"]
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
    upstream.script(raw({"type": "message_start", "message": {}}, overloaded, gap=0.02))
    with pytest.raises(anthropic.APIStatusError) as raised:
        claude.messages.create(model=either, messages=HELLO, max_tokens=9, stream=True)
    assert (raised.value.status_code, raised.value.body["error"]["type"]) == (503, "overloaded_error")


def test_the_key_may_come_in_x_api_key(user):
    token = user.headers.pop("Authorization").removeprefix("Bearer ")
    body = {"model": LOOPBACK, "messages": HELLO, "max_tokens": 9}
    answer = ok(user.post(f"{user.url}/v1/messages", json=body, headers={"x-api-key": token}))
    assert answer["content"] == [{"type": "text", "text": "Hello"}]
    refused = user.post(f"{user.url}/v1/messages", json=body, headers={"x-api-key": "wrong"})
    assert (refused.status_code, refused.json()["error"]["type"]) == (401, "authentication_error")


def test_models_are_listed_and_tokens_estimated(claude):
    assert LOOPBACK in [model.id for model in claude.models.list()]
    long = [{"role": "user", "content": "word" * 1000}]
    assert 1000 <= claude.messages.count_tokens(model=LOOPBACK, messages=long).input_tokens < 1050
