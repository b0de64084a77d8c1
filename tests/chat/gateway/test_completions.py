import json

import httpx2
import openai
import pytest

from chat.models import Message, UsageRecord
from tests.chat.providers.frames import delta, finish, fragment
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import Gate, calls, drops, fails, raw, says, thinks
from tests.support.server import eventually

HELLO = [{"role": "user", "content": "Hello"}]
ADD = {"type": "function", "function": {"name": "add", "parameters": {"type": "object"}}}


def frames_of(response):
    return [frame.removeprefix("data: ") for frame in response.text.split("\n\n")[:-1]]


def test_models(client, model):
    assert {model.id, LOOPBACK} <= {each.id for each in client.models.list()}
    assert client.models.retrieve(model.id).owned_by == model.provider["name"]
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("no/such")


def test_an_answer(complete, upstream, either):
    upstream.script([thinks("Hm"), says("Hi ", "there", gap=0.01)])
    completion = complete(either)
    choice = completion.choices[0]
    assert (choice.message.content, choice.message.reasoning_content) == ("Hi there", "Hm")
    assert (choice.message.role, choice.finish_reason, completion.model) == ("assistant", "stop", either)
    assert (completion.usage.prompt_tokens, completion.usage.total_tokens) == (10, 15)


def test_tool_calls_go_to_the_caller_and_their_results_to_the_model(complete, upstream, either):
    upstream.script([calls("add", {"a": 1}), calls("add", "")], says("Done"))
    choice = complete(either, tools=[ADD]).choices[0]
    made = choice.message.tool_calls
    assert choice.finish_reason == "tool_calls"
    assert [json.loads(call.function.arguments) for call in made] == [{"a": 1}, {}]
    results = [{"role": "tool", "tool_call_id": call.id, "content": "Result"} for call in made]
    answer = complete(either, tools=[ADD], messages=[*HELLO, choice.message, *results])
    assert answer.choices[0].message.content == "Done"
    assert json.dumps(upstream.request(2)).count("Result") == 2


def test_loopback_echoes_and_calls_tools(complete):
    assert complete(LOOPBACK).choices[0].message.content == "Hello"
    messages = [{"role": "user", "content": 'call add {"a": 1}'}]
    message = complete(LOOPBACK, messages=messages, tools=[ADD]).choices[0].message
    messages += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "two"}]
    assert "\ntwo\n" in complete(LOOPBACK, messages=messages, tools=[ADD]).choices[0].message.content


def test_a_bent_stream_is_made_well_formed(complete, model):
    signed = {"google": {"thought_signature": "c2ln"}}
    bent = [{"choices": []}, fragment("add"), fragment(arguments='{"a":1}'), fragment(extra_content=signed)]
    model.script(raw(*bent, fragment("add", '{"a":2}'), finish("stop")))
    choice = complete(model.id, tools=[ADD]).choices[0]
    first, second = choice.message.tool_calls
    assert (first.function.arguments, second.function.arguments) == ('{"a":1}', '{"a":2}')
    assert len({first.id, second.id, ""}) == 3
    assert (first.extra_content, choice.finish_reason) == (signed, "tool_calls")


def test_the_same_wire_gets_what_the_gateway_does_not_know(post, model):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA", "detail": "low"}}
    fields = {
        "messages": [{"role": "user", "name": "ann", "content": [image]}],
        "top_k": 3,
        "new": {"a": None},
    }
    model.script(says("Hi"))
    ok(post(model.id, **fields))
    assert model.request(1) == {"model": "scripted", **fields}


def test_the_caller_gets_what_the_gateway_does_not_know(complete, model):
    def piece(index, text):
        logprobs = {"content": [{"token": text, "logprob": -1.0, "bytes": None, "top_logprobs": []}]}
        return {"choices": [{"index": index, "delta": {"content": text}, "logprobs": logprobs}]}

    usage = {"prompt_tokens": 1, "completion_tokens": 4, "completion_tokens_details": {"reasoning_tokens": 2}}
    second_ends = {"choices": [{"index": 1, "delta": {}, "finish_reason": "stop"}]}
    pieces = [piece(0, "a"), piece(1, "x"), piece(0, "b"), piece(1, "y"), delta(refusal="No")]
    model.script(raw(*pieces, finish(), second_ends, {"choices": [], "usage": usage, "citations": ["c"]}))
    completion = complete(model.id, n=2, logprobs=True)
    assert [choice.message.content for choice in completion.choices] == ["ab", "xy"]
    assert [each.token for each in completion.choices[0].logprobs.content] == ["a", "b"]
    assert completion.choices[0].message.refusal == "No"
    assert completion.usage.completion_tokens_details.reasoning_tokens == 2


def test_a_whole_answer_keeps_the_providers_own_fields(post, model):
    choices = [{"index": n, "message": {"content": str(n)}, "finish_reason": "length"} for n in range(2)]
    model.script(raw(json.dumps({"choices": choices, "system_fingerprint": "fp"}).encode()))
    completion = ok(post(model.id, n=2))
    assert completion["system_fingerprint"] == "fp"
    assert [(each["message"]["content"], each["finish_reason"]) for each in completion["choices"]] == [
        ("0", "length"),
        ("1", "length"),
    ]


@pytest.mark.parametrize(
    ("preset", "given", "sent"),
    [("ollama", "max_completion_tokens", "max_tokens"), ("openai", "max_tokens", "max_completion_tokens")],
)
def test_the_limit_is_spelled_as_the_provider_obeys_it(post, upstream, add, preset, given, sent):
    upstream.script(says("Hi"))
    ok(post(add(preset=preset), **{given: 9}))
    assert upstream.request(1) == {"model": "scripted", "messages": HELLO, sent: 9}


def test_usage_is_metered_unasked_and_no_text_is_stored(post, user, upstream, either):
    upstream.script(says("Hi"))
    frames = frames_of(post(either, stream=True))
    assert frames[-1] == "[DONE]"
    assert all(len(chunk["choices"]) == 1 and "usage" not in chunk for chunk in map(json.loads, frames[:-1]))
    record = eventually(UsageRecord.objects.filter(user_id=user.id).first)
    assert (record.model, record.input_tokens, record.output_tokens) == (either, 10, 5)
    assert user.token.startswith(record.token.prefix)
    assert not Message.objects.filter(conversation__user_id=user.id).exists()


@pytest.mark.parametrize("ending", [drops(), raw(), fails(500, "Oops")])
def test_a_stream_that_breaks_ends_in_an_error_frame(client, upstream, either, ending):
    upstream.script([says("One ", "two"), ending])
    chunks = []
    with pytest.raises(openai.APIError) as raised:
        chunks.extend(client.chat.completions.create(model=either, messages=HELLO, stream=True))
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == "One two"
    assert raised.value.code in ("provider_incomplete", "provider_error")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_a_failure_before_any_output_has_a_status(post, upstream, add, kind, stream):
    upstream.script(fails(429, "Slow down", {"Retry-After": "7"}), fails(401, "Revoked"), [says(""), drops()])
    # A provider for each, since the first two take its only key out of use.
    limited = post(add(kind=kind), stream=stream)
    assert refusal(limited) == (429, "provider_rate_limited")
    assert 0 < int(limited.headers["retry-after"]) <= 7
    assert limited.json()["error"]["type"] == "rate_limit_error"
    # Not 401, which would blame the caller's own token.
    assert refusal(post(add(kind=kind), stream=stream)) == (502, "provider_auth")
    assert refusal(post(add(kind=kind), stream=stream)) == (502, "provider_incomplete")


def test_a_caller_that_leaves_ends_the_request_and_is_still_metered(client, user, upstream, either):
    upstream.script([says("One"), Gate()])
    with client.chat.completions.create(model=either, messages=HELLO, stream=True) as stream:
        next(stream)
    eventually(lambda: upstream.disconnects == 1)
    record = eventually(UsageRecord.objects.filter(user_id=user.id).first)
    assert (record.output_tokens, record.is_estimated) == (1, True)


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"model": None}, "model"),
        ({"messages": []}, "messages"),
        ({"messages": "Hello"}, "messages"),
        ({"messages": [*HELLO, "Hello"]}, "messages[1]"),
        ({"stream": "yes"}, "stream"),
        ({"stream_options": 1}, "stream_options"),
    ],
)
def test_a_malformed_request(post, model, fields, param):
    response = post(model.id, **fields)
    assert (refusal(response), response.json()["error"]["param"]) == ((400, "invalid_request"), param)


def test_other_refusals(server, user, post):
    url = f"{server.url}/v1"
    assert refusal(post("no/such")) == refusal(post("")) == (404, "model_not_found")
    assert refusal(user.post(f"{url}/chat/completions", content=b"{")) == (400, "invalid_json")
    assert refusal(user.get(f"{url}/chat/completions")) == (405, "method_not_allowed")
    assert refusal(user.post(f"{url}/moderations", json={})) == refusal(user.get(url)) == (404, "not_found")
    assert refusal(httpx2.get(f"{url}/models", trust_env=False)) == (401, "not_authenticated")
    assert refusal(httpx2.post(f"{url}/chat/completions", json={}, trust_env=False))[0] == 401


def test_a_call_to_a_custom_tool_is_passed_on(post, model):
    opening = fragment(index=0, id="call_1", type="custom", custom={"name": "sql", "input": "select"})
    model.script(raw(opening, fragment(index=0, custom={"input": " 1 "}), finish("tool_calls")))

    (choice,) = ok(post(model.id))["choices"]

    call = {"id": "call_1", "type": "custom", "custom": {"name": "sql", "input": "select 1 "}}
    assert (choice["message"].get("tool_calls"), choice["finish_reason"]) == ([call], "tool_calls")


def test_a_call_in_the_older_function_form_keeps_its_finish_reason(complete, model):
    model.script(raw(delta(function_call={"name": "add", "arguments": "{}"}), finish("function_call")))

    (choice,) = complete(model.id).choices

    assert (choice.message.function_call.name, choice.finish_reason) == ("add", "function_call")
