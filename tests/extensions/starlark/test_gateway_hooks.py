"""Hooks see on /v1/messages and /v1/embeddings all that they see on /v1/chat/completions."""

import json

import pytest

from tests.chat.providers.conftest import add, either, try_adding, upstream
from tests.support.client import ok, refusal
from tests.support.model import says, thinks

__all__ = ["add", "either", "try_adding", "upstream"]

NAME_THE_ROLE = """
    def on_chat_message_send(ctx, event):
        if "forbidden" in event["content"]:
            return ctx.reject("Not that.")
        return {"content": event["content"].replace("hunter2", "<" + event["role"] + ">")}
"""
REDACT = """
    def on_chat_message_received(ctx, event):
        return {"content": event["content"].replace("hunter2", "***")}
"""
SECRET = {"type": "text", "text": "hunter2"}
HELLO = [{"role": "user", "content": "Hello"}]


def messages(user, model_id, **fields):
    return user.post(f"{user.url}/v1/messages", json={"model": model_id, "max_tokens": 9, **fields})


def test_every_text_of_a_messages_request_passes_the_hooks(user, upstream, either, script):
    script(NAME_THE_ROLE)
    upstream.script(says("Hi"))
    source = {"type": "text", "media_type": "text/plain", "data": "hunter2"}
    result = {"type": "tool_result", "tool_use_id": "a", "content": [SECRET]}
    history = [
        {"role": "user", "content": "hunter2"},
        {"role": "assistant", "content": [SECRET, {"type": "tool_use", "id": "a", "name": "x", "input": {}}]},
        {
            "role": "user",
            "content": [result, SECRET, {"type": "document", "title": "hunter2", "source": source}],
        },
    ]
    ok(messages(user, either, system=[SECRET], messages=history))
    sent = json.dumps(upstream.request(1))
    assert "hunter2" not in sent
    assert [sent.count(f"<{role}>") for role in ("system", "user", "assistant", "tool")] == [1, 4, 1, 1]
    assert messages(user, either, system="forbidden", messages=HELLO).is_client_error
    assert len(upstream.requests) == 1


def test_thinking_that_a_client_has_edited_goes_nowhere(user, upstream, add):
    model_id = add(kind="anthropic")
    upstream.script([thinks("Hm."), says("Hi")], says("Hi"))
    thought, text = ok(messages(user, model_id, messages=HELLO))["content"]
    edited = {"role": "assistant", "content": [{**thought, "thinking": "hunter2"}, text]}
    ok(messages(user, model_id, messages=[*HELLO, edited, *HELLO]))
    assert upstream.request(2)["messages"][1]["content"] == [text]


@pytest.mark.parametrize("kind", ["anthropic", "responses"])
def test_a_messages_answer_is_held_until_it_has_passed(user, upstream, add, script, kind):
    script(REDACT)
    model_id = add(kind=kind)
    for stream in (False, True):
        upstream.script([thinks("Say hun", "ter2"), says("It is hun", "ter2.")])
        answer = messages(user, model_id, messages=HELLO, stream=stream, thinking={"type": "adaptive"}).text
        assert ("Say ***" in answer, "It is ***." in answer, "ter2" in answer) == (True, True, False)
        assert '"stop_reason":"end_turn"' in answer
    searching = messages(
        user, model_id, messages=HELLO, tools=[{"type": "web_search_20250305", "name": "web_search"}]
    )
    assert "An extension checks every answer" in searching.json()["error"]["message"]


def test_texts_to_embed_pass_the_hooks(user, model, script):
    script(NAME_THE_ROLE)

    def embed(given):
        return user.post(f"{user.url}/v1/embeddings", json={"model": model.id, "input": given})

    ok(embed("hunter2"))
    ok(embed(["plain", "a hunter2"]))
    assert embed(["plain", "forbidden"]).is_client_error
    assert refusal(embed([[1, 2]])) == (400, "invalid_request")
    assert [request["input"] for request in model.requests] == ["<user>", ["plain", "a <user>"]]
