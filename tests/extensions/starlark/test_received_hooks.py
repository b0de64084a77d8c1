"""Hooks on `chat.message.received`: behind a blocking one, an answer can be read nowhere until it passes."""

import signal
from unittest.mock import ANY

import pytest

from chat.models import Message
from tests.extensions.starlark.scripts import retry, stored, upload, v1
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, ScriptedModel, calls, drops, raw, says, thinks
from tests.support.server import eventually

REDACT = """
    def on_chat_message_received(ctx, event):
        return {"content": event["content"].replace("hunter2", "***")}
"""
SECRET = [thinks("Say hun", "ter2"), says("It is hun", "ter2", ".")]


def await_a_beat(user, model):
    """Return once partial answers have been saved, as shown by a lease that has been renewed twice."""
    model.request(1)
    streaming = Message.objects.filter(conversation__user=user.id, status="streaming")
    seen = set()
    eventually(lambda: seen.add(streaming.get().lease_expires_at) or len(seen) > 2)


def test_an_answer_appears_only_once_it_has_passed(user, model, script):
    script(REDACT)
    gate, socket = Gate(), user.socket()
    model.script([*SECRET, gate])

    answer = socket.ask("Tell me", model.id)
    await_a_beat(user, model)
    assert user.message(answer["id"])["parts"] == []
    gate.open()

    parts = [
        {"type": "reasoning", "text": "Say ***", "duration_ms": ANY},
        {"type": "text", "text": "It is ***."},
    ]
    assert socket.ending(answer)["parts"] == parts
    assert [delta["text"] for delta in socket.all_seen("chat.message.delta")] == ["Say ***", "It is ***."]


def test_a_stopped_or_broken_answer_shows_nothing(user, model, script):
    script(REDACT)
    socket = user.socket()
    model.script([*SECRET, Gate()], [*SECRET, drops()])

    answer = socket.ask("Tell me", model.id)
    await_a_beat(user, model)
    stopped = ok(user.post(f"messages/{answer['id']}/stop", json={}))
    broken = retry(user, answer)

    assert [(each["status"], each["parts"]) for each in (stopped, broken)] == [
        ("stopped", []),
        ("failed", []),
    ]
    socket.ending(broken)
    assert not socket.all_seen("chat.message.delta")


def test_a_crash_leaves_nothing_to_read(new_server):
    server, model = new_server(), ScriptedModel().start()
    token = server.run("create_token", "root", "--create-user", "--admin").stdout.strip()
    with Client(server.url, token) as admin:
        form = {"name": "p", "kind": "openai", "base_url": model.url, "api_key": model.key}
        ok(admin.post("admin/providers", json=form))
        model.script([*SECRET, Gate()], [says("Partial"), Gate()])
        slug = ok(upload(admin, REDACT))["id"]
        socket = admin.socket()
        held = socket.ask("Tell me", "p/scripted")
        model.request(1)
        # An answer that began later, with no hook, shows that a beat has saved what there is to save.
        ok(admin.put(f"admin/extensions/{slug}", json={"is_enabled": False}))
        admin.wait_for(socket.ask("Tell me", "p/scripted")["id"], lambda message: message["content"])
        server.stop(signal.SIGKILL)
        server.start()
        after = admin.message(held["id"])
    model.close()

    assert (after["status"], after["parts"]) == ("interrupted", [])


def test_text_before_a_tool_call_passes_first_and_the_hook_can_refuse_the_call(user, model, script):
    script(REDACT)
    script("""
        def one(ctx, args):
            return 1
        def on_chat_message_received(ctx, event):
            if any(["rm" in call["arguments"] for call in event["tool_calls"]]):
                return ctx.reject("Not that.")
    """)
    model.script([says("Using hunter2"), calls("one")], [says("Now"), calls("one", {"run": "rm"})])

    answer = user.ask(user.new_chat(), "Go", model.id)

    assert [part.get("text") or part["result"] for part in answer["parts"]] == ["Using ***", "1"]
    assert answer["error"]["message"].endswith("rejected the answer: Not that.")
    assert answer["usage"]["output_tokens"] == 10


@pytest.mark.parametrize("stream", [False, True])
def test_the_gateway_holds_answers_too(user, model, script, stream):
    script(REDACT)
    delta = {"refusal": "Not hunter2", "reasoning_details": [{"type": "reasoning.text", "text": "hunter2"}]}
    odd = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "echo": "hunter2"}
    model.script(SECRET, raw(odd, "[DONE]"))

    plain, unusual = (v1(user, model.id, "Tell me", stream=stream).text for _ in range(2))

    assert "It is ***." in plain
    assert "Not ***" in unusual
    assert "ter2" not in plain + unusual
    for form in ({"n": 2}, {"logprobs": True}):
        assert refusal(v1(user, model.id, "Tell me", stream=stream, **form)) == (400, "invalid_request")


def test_a_failing_hook_withholds_the_answer(user, model, script):
    script('def on_chat_message_received(ctx, event): fail(event["content"])')
    model.script(SECRET, SECRET)

    answer = user.ask(user.new_chat(), "Tell me", model.id)
    response = v1(user, model.id, "Tell me", stream=True)

    assert (answer["error"]["code"], answer["parts"]) == ("hook_failed", [])
    assert refusal(response) == (502, "hook_failed")
    assert "hunter2" not in str(answer) + response.text


def test_an_async_hook_leaves_the_stream_alone(user, model, script):
    source = 'def on_chat_message_received(ctx, event): ctx.storage.set("seen", event)'
    slug = script(source, is_async=True, permissions=["storage:user"])
    gate, socket = Gate(), user.socket()
    model.script([says("One, "), gate, says("two.")])

    answer = socket.ask("Count", model.id)
    assert socket.expect("chat.message.delta")["text"] == "One, "
    gate.open()

    assert eventually(lambda: stored(slug, "seen")) == {
        "role": "assistant",
        "type": "text",
        "content": "One, two.",
        "model": model.id,
        "conversation_id": answer["conversation_id"],
        "tool_calls": [],
        "usage": {"input_tokens": 10, "output_tokens": 5},
    }
