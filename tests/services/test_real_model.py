"""Real answers, from llama.cpp, through each wire format."""

import json

import anthropic
import openai
import pytest

from tests.services import smollm
from tests.support.client import ok, refusal

KINDS = ["openai", "responses", "anthropic"]
QUESTION = "What is the capital of France?"
# A model this small thinks slowly on a busy machine.
PATIENCE = 300
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "description": "The weather in a city", "parameters": CITY},
}


@pytest.fixture(scope="module")
def llama():
    with smollm.serving() as url:
        yield url


@pytest.fixture(params=KINDS)
def smol(request, llama, admin):
    form = {"name": f"llama-{request.param}", "kind": request.param, "base_url": llama, "api_key": smollm.KEY}
    provider = ok(admin.post("admin/providers", json=form))
    yield provider["models"][0]
    admin.delete(f"admin/providers/{provider['id']}")


@pytest.fixture
def client(user):
    with openai.OpenAI(
        base_url=f"{user.url}/v1", api_key=user.token, max_retries=0, timeout=PATIENCE
    ) as client:
        yield client


def weather_example(number, city, weather):
    function = {"name": "get_weather", "arguments": json.dumps({"city": city})}
    return [
        {"role": "user", "content": f"What is the weather in {city}?"},
        {
            "role": "assistant",
            "tool_calls": [{"id": f"call_{number}", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": f"call_{number}", "content": weather},
        {"role": "assistant", "content": f"It is {weather}."},
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_wrong_key_is_found_at_set_up(llama, admin, kind):
    form = {"name": "wrong", "kind": kind, "base_url": llama, "api_key": "not-the-key"}
    assert refusal(admin.post("admin/providers", json=form)) == (400, "provider_auth")


def test_a_chat_is_answered_and_saved(smol, user):
    user.timeout = PATIENCE
    chat = user.new_chat()
    answer = user.ask(chat, QUESTION, smol)
    assert answer["status"] == "complete", answer["error"]
    assert "Paris" in answer["content"]
    assert answer["usage"]["input_tokens"] > 5
    assert answer["usage"]["output_tokens"] > 1
    assert answer["usage"]["cost"] is None
    assert user.messages(chat)[-1]["content"] == answer["content"]


def test_the_official_client_gets_the_same_answer_streamed_or_whole(smol, client):
    request = {"model": smol, "messages": [{"role": "user", "content": QUESTION}], "max_tokens": 7}
    whole = client.chat.completions.create(**request)
    chunks = list(
        client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
    )
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices]
    assert "Paris" in whole.choices[0].message.content
    assert "".join(pieces) == whole.choices[0].message.content
    assert chunks[-1].usage.total_tokens == whole.usage.total_tokens


def test_the_official_client_gets_a_tool_call(smol, client):
    # The model calls a tool only after it has seen that done.
    messages = [*weather_example(1, "Oslo", "snowing"), *weather_example(2, "Rome", "sunny")]
    messages.append({"role": "user", "content": "What is the weather in Paris?"})
    with client.chat.completions.stream(model=smol, messages=messages, tools=[WEATHER]) as stream:
        choice = stream.get_final_completion().choices[0]
    assert choice.finish_reason == "tool_calls", choice.message
    function = choice.message.tool_calls[0].function
    assert (function.name, json.loads(function.arguments)) == ("get_weather", {"city": "Paris"})


def test_anthropics_client_gets_a_tool_call_and_an_answer(smol, user):
    tool = {"name": "get_weather", "description": "The weather in a city", "input_schema": CITY}
    messages = []
    for city, weather in (("Oslo", "snowing"), ("Rome", "sunny")):
        use = {"type": "tool_use", "id": city, "name": "get_weather", "input": {"city": city}}
        messages += [
            {"role": "user", "content": f"What is the weather in {city}?"},
            {"role": "assistant", "content": [use]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": city, "content": weather}]},
            {"role": "assistant", "content": f"It is {weather}."},
        ]
    messages.append({"role": "user", "content": "What is the weather in Paris?"})
    with anthropic.Anthropic(
        base_url=user.url, api_key=user.token, max_retries=0, timeout=PATIENCE
    ) as claude:
        with claude.messages.stream(model=smol, messages=messages, tools=[tool], max_tokens=60) as stream:
            called = stream.get_final_message()
        whole = claude.messages.create(
            model=smol, messages=[{"role": "user", "content": QUESTION}], max_tokens=7
        )
    assert (called.stop_reason, called.content[-1].input) == ("tool_use", {"city": "Paris"})
    assert "Paris" in whole.content[0].text
    assert whole.usage.output_tokens == 7


def test_the_official_client_gets_the_same_vectors_in_either_encoding(admin, client):
    with smollm.serving("--embeddings", "--pooling", "mean") as url:
        form = {"name": "llama-vectors", "base_url": url, "api_key": smollm.KEY}
        provider = ok(admin.post("admin/providers", json=form))
        request = {"model": "llama-vectors/smol", "input": ["A cat", "A kitten"]}
        packed = client.embeddings.create(**request)
        plain = client.embeddings.create(**request, encoding_format="float")
    admin.delete(f"admin/providers/{provider['id']}")
    assert len(plain.data[1].embedding) == 576
    assert packed.data[1].embedding == pytest.approx(plain.data[1].embedding, abs=1e-3)
    assert packed.usage.prompt_tokens >= 4


def test_a_chat_past_the_context_window_says_so(smol, user):
    answer = user.ask(user.new_chat(), "word " * 3000, smol)
    assert (answer["status"], answer["error"]["code"]) == ("failed", "context_length_exceeded")
