"""Whatever a provider puts in a field of its stream, the result is an answer or the provider's error."""

import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.chat.importers.test_parsers import VALUES, places_in
from tests.chat.providers.frames import delta, finish, fragment
from tests.support.client import ok
from tests.support.model import raw, says

USAGE = {"input_tokens": 3, "output_tokens": 2}
THOUGHT = {"type": "reasoning", "id": "r", "summary": [{"text": "Hm."}], "encrypted_content": "x"}
STREAMS = {
    "openai": [
        delta(role="assistant", reasoning="Hm.", reasoning_details=[{"type": "reasoning.text", "index": 0}]),
        delta(content="Hi"),
        fragment("look", "{}", index=0, id="a"),
        finish("tool_calls", usage={"prompt_tokens": 3, "completion_tokens": 2, "cost": 0.1}),
    ],
    "anthropic": [
        {"type": "message_start", "message": {"usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "signature": "x"}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Hi"}},
        {
            "type": "content_block_start",
            "index": 2,
            "content_block": {"type": "tool_use", "id": "a", "name": "look", "input": {"at": 1}},
        },
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": USAGE},
    ],
    "responses": [
        {"type": "response.output_item.done", "item": THOUGHT},
        {"type": "response.output_text.delta", "delta": "Hi"},
        {
            "type": "response.output_item.done",
            "item": {"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"},
        },
        {"type": "response.completed", "response": {"usage": USAGE}},
    ],
}


@pytest.mark.parametrize("kind", STREAMS)
def test_any_field_of_a_stream_may_hold_anything(admin, user, model, kind):
    name = f"{model.provider['name']}-{kind}"
    form = {"name": name, "kind": kind, "base_url": model.url, "api_key": model.key}
    provider, endings = ok(admin.post("admin/providers", json=form)), set()

    @settings(max_examples=25, suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(st.tuples(st.integers(0, 1000), VALUES), max_size=3))
    def check(changes):
        frames = json.loads(json.dumps(STREAMS[kind]))
        places = list(places_in(frames))
        for number, value in changes:
            holder, key = places[number % len(places)]
            holder[key] = copy.deepcopy(value)
        model._replies.clear()
        model.script(raw(*map(json.dumps, frames)), says("Done."))

        answer = user.ask(user.new_chat(), "Hello", f"{name}/scripted")

        endings.add(answer["status"])
        assert answer["status"] == "complete" or answer["error"]["code"].startswith("provider_"), answer

    check()
    ok(admin.delete(f"admin/providers/{provider['id']}"))
    assert endings == {"complete", "failed"}
