"""Chat Completions requests, on their way to a provider that speaks Messages."""

import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.gateway.requests import ChatRequest
from switchboard.core.errors import Invalid
from tests.support.client import ok, refusal
from tests.support.model import says

SCHEMA = {"type": "object", "properties": {"a": {"type": "number"}}}
CALL = {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": ""}}
FULL = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "Compare"},
                {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
                {"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}},
            ],
        },
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": "2"},
        {"role": "user", "content": "Go on"},
    ],
    "tools": [{"type": "function", "function": {"name": "add", "parameters": {"allOf": [SCHEMA]}}}],
    "tool_choice": {"type": "function", "function": {"name": "add"}},
    "parallel_tool_calls": False,
    "max_completion_tokens": 50,
    "stop": "END",
    "reasoning_effort": "high",
    "response_format": {"type": "json_schema", "json_schema": {"name": "sum", "schema": SCHEMA}},
    "user": "ann",
    "temperature": 1.0,
    "n": 1,
    "presence_penalty": 0,
    "seed": None,
}


@pytest.fixture
def claude(add):
    return add(kind="anthropic")


def test_everything_that_can_be_translated(post, upstream, claude):
    upstream.script(says("Hi"))
    ok(post(claude, **FULL))
    question = [
        {"type": "text", "text": "Compare"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        {"type": "image", "source": {"type": "url", "url": "https://example.invalid/a.png"}},
    ]
    result = {"type": "tool_result", "tool_use_id": "call_1", "is_error": False, "content": "2"}
    assert upstream.request(1) == {
        "model": "scripted",
        "stream": True,
        "max_tokens": 50,
        "system": "Be brief.\n\nBe kind.",
        "messages": [
            {"role": "user", "content": question},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "call_1", "name": "add", "input": {}}],
            },
            {"role": "user", "content": [result, {"type": "text", "text": "Go on"}]},
        ],
        "tools": [{"name": "add", "description": "", "input_schema": SCHEMA}],
        "tool_choice": {"type": "tool", "name": "add", "disable_parallel_tool_use": True},
        "stop_sequences": ["END"],
        "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": SCHEMA}},
        "metadata": {"user_id": "ann"},
    }


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"n": 2}, "n"),
        ({"logprobs": True}, "logprobs"),
        ({"made_up": 0}, "made_up"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"tools": [{"type": "custom"}]}, "tools[0].type"),
        (
            {"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]},
            "messages[0].content[0].input_audio",
        ),
    ],
)
def test_the_rest_is_refused_by_name(post, upstream, claude, fields, param):
    response = post(claude, **fields)
    assert (refusal(response), response.json()["error"]["param"]) == ((400, "unsupported_parameter"), param)
    assert not upstream.requests


def test_a_temperature_is_the_providers_to_refuse(post, claude):
    response = post(claude, temperature=0)
    assert refusal(response) == (400, "provider_rejected")
    assert "temperature" in response.json()["error"]["message"]


@pytest.mark.parametrize("left_out", [3, 4])
def test_an_unpaired_call_or_result_is_refused(post, claude, left_out):
    messages = [message for index, message in enumerate(FULL["messages"]) if index != left_out]
    assert refusal(post(claude, messages=messages)) == (400, "invalid_request")


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@given(st.sampled_from([None, True, -1, 0.5, "", "x", [], [1], [[]], {}, {"type": []}, {"$ref": "#/no"}]))
def test_any_wrong_value_anywhere_is_translated_or_refused(wrong):
    body, refused = copy.deepcopy({"model": "m", **FULL}), 0
    for holder, key in list(places_in(body)):
        right, holder[key] = holder[key], wrong
        try:
            ChatRequest(body).as_prompt()
        except Invalid:
            refused += 1
        holder[key] = right
    assert refused
