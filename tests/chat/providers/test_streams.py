"""Answers as servers really send them, seen through a saved chat."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.chat.providers.frames import delta, finish, fragment
from tests.support.client import Client, ok
from tests.support.model import Gate, calls, drops, fails, raw, says, thinks
from tests.support.server import eventually

USAGE = {"prompt_tokens": 7, "completion_tokens": 3}
SIGNED = {"google": {"thought_signature": "c2ln"}}
A1, A2 = '{"a":1}', '{"a":2}'


def ask(user, model_id):
    return user.ask(user.new_chat(), "Hello", model_id)


def texts(answer):
    return [(part["type"], part["text"]) for part in answer["parts"]]


def failure(answer):
    assert answer["status"] == "failed"
    return answer["error"]["code"]


@pytest.fixture
def tab(user, extension):
    socket = user.socket()
    socket.offer(extension(tools=[{"name": "add", "description": "Adds", "parameters": {}}]), "add")
    return socket


def test_reasoning_text_and_usage(user, upstream, either):
    upstream.script([thinks("Let me ", "see."), says("Hi ", "there")])
    answer = ask(user, either)
    assert texts(answer) == [("reasoning", "Let me see."), ("text", "Hi there")]
    assert (answer["status"], answer["finish_reason"]) == ("complete", "stop")
    assert answer["usage"] == {"input_tokens": 10, "output_tokens": 5, "cost": None}


@pytest.mark.parametrize("gap", [0, 0.01])
def test_text_is_cleaned_however_it_is_cut(user, upstream, either, gap):
    upstream.script(says("a\0b \ud83d", "\ude00 \u2028 \udc00 ", "\ud83d", gap=gap))
    assert ask(user, either)["content"] == "ab 😀 \u2028 \ufffd \ufffd"


def test_think_tags_become_reasoning(user, upstream, either):
    upstream.script(says("<th", "ink>a</thi", "nk>b", gap=0.01))
    assert texts(ask(user, either)) == [("reasoning", "a"), ("text", "b")]


@pytest.mark.parametrize(
    "thought",
    [
        delta(reasoning="a"),
        delta(reasoning="a", reasoning_content="a", content=None),
        delta(reasoning="a", content=""),
        delta(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "a"}]}]),
    ],
)
def test_each_way_of_sending_reasoning(user, model, thought):
    model.script(raw(thought, delta(content="b"), finish()))
    assert texts(ask(user, model.id)) == [("reasoning", "a"), ("text", "b")]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([fragment("add", '{"a"', id="x"), fragment(arguments=":1}")], [1]),
        ([fragment("add", id="x", index=0), fragment(arguments=A1, index=0)], [1]),
        ([fragment("add", A1, id="x"), fragment("add", A2, id="y")], [1, 2]),
        ([fragment("add", A1), fragment("add", A2)], [1, 2]),
        ([fragment("add", A1, id="x", index=0), fragment("add", A2, id="y", index=0)], [1, 2]),
        ([fragment("add", A1, id="x", index=0), fragment("add", A2, id="x", index=1)], [1, 2]),
        ([fragment("add", '{"a"', id="x", index=3), fragment("add", ":1}", id="x", index=3)], [1]),
        ([fragment("add", '{"a"', id="x", index=0), fragment("", ":1}", id="y", index=0)], [1]),
        ([fragment("add", A1, id="x", index=0), fragment("add", "", id="x", index=0)], [1]),
        ([fragment("a", id="x", index=0), fragment("dd", A1, index=0)], [1]),
        ([fragment(id="x", index=0), fragment("add", {"a": 1}, index=0)], [1]),
        (
            [
                fragment("add", '{"a"', id="x", index=0),
                fragment("add", '{"a"', id="y", index=1),
                fragment(arguments=":1}", index=0),
                fragment(arguments=":2}", index=1),
            ],
            [1, 2],
        ),
    ],
)
def test_calls_run_however_they_are_fragmented(tab, model, frames, expected):
    model.script(raw(*frames, finish("stop"), "[DONE]"), says("Done"))
    answer = tab.ask("Add", model.id)
    for number in expected:
        tab.answer(tab.expect("tool.call.*", args={"a": number}), result="ok")
    ended = tab.ending(answer)
    assert ended["content"] == "Done", ended["error"]
    assert len(ended["parts"]) == len(expected) + 1


@pytest.mark.parametrize("signature", [fragment(extra_content=SIGNED), delta(extra_content=SIGNED)])
def test_a_signature_in_a_delta_of_its_own_goes_back(tab, model, signature):
    model.script(raw(fragment("add", A1, id="x"), signature, finish("stop")), says("Done"))
    answer = tab.ask("Add", model.id)
    tab.answer(tab.expect("tool.call.*"), result="ok")
    assert tab.ending(answer)["content"] == "Done"
    assert model.request(2)["messages"][1]["tool_calls"][0]["extra_content"] == SIGNED


def test_a_call_without_arguments(tab, upstream, either):
    upstream.script(calls("add", ""), says("Done"))
    answer = tab.ask("Add", either)
    tab.answer(tab.expect("tool.call.*", args={}), result="")
    assert tab.ending(answer)["content"] == "Done"


def test_a_call_cut_off_before_its_arguments_does_not_run(tab, model):
    model.script(raw(fragment("add", id="x"), finish("length")))
    ended = tab.ending(tab.ask("Add", model.id))
    assert (ended["parts"], ended["finish_reason"]) == ([], "length")


@pytest.mark.parametrize(
    ("ending", "tokens"),
    [
        ([finish(), {"choices": [], "usage": USAGE}, "[DONE]"], (7, 3)),
        ([finish(), {"choices": None, "usage": USAGE}], (7, 3)),
        ([{**delta(), "usage": {**USAGE, "completion_tokens": 1}}, finish(usage=USAGE)], (7, 3)),
        ([finish(x_groq={"usage": USAGE})], (7, 3)),
        ([finish(usage={**USAGE, "total_tokens": 30})], (7, 23)),
        ([finish(usage={"prompt_tokens": 0, "completion_tokens": 0})], (None, None)),
        ([finish(usage={"prompt_tokens": 10**30, "completion_tokens": "many"})], (None, None)),
        ([finish(), "[DONE]"], (None, None)),
    ],
)
def test_usage_wherever_it_comes(user, model, ending, tokens):
    model.script(raw({"choices": []}, delta(content="Hi"), *ending))
    answer = ask(user, model.id)
    assert (answer["status"], answer["content"]) == ("complete", "Hi")
    assert (answer["usage"]["input_tokens"], answer["usage"]["output_tokens"]) == tokens


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        (drops(), "provider_incomplete"),
        (raw(), "provider_incomplete"),
        (raw("[DONE]"), "provider_incomplete"),
        (raw(b'data: {"choices": [{"del'), "provider_incomplete"),
        (raw("not JSON"), "provider_bad_response"),
        (raw("17"), "provider_bad_response"),
        (fails(500, "Out of memory"), "provider_error"),
    ],
)
def test_a_broken_stream_keeps_its_text(user, upstream, either, ending, code):
    upstream.script([says("One ", "two"), ending])
    answer = ask(user, either)
    assert (failure(answer), answer["content"]) == (code, "One two")


def test_text_that_arrives_together_with_the_drop_is_kept(user, model):
    burst = b"".join(b"data: %b\n\n" % json.dumps(delta(content="x" * 99)).encode() for _ in range(50))
    model.script([raw(burst, burst, delta(content="<end>")), drops()])
    assert ask(user, model.id)["content"] == "x" * 9900 + "<end>"


def test_an_error_as_the_finish_reason(user, model):
    model.script(raw(delta(content="One"), finish("error"), "[DONE]"))
    assert failure(ask(user, model.id)) == "provider_error"


def test_a_drop_after_the_finish_reason_loses_nothing(user, model):
    model.script([raw(delta(content="Hi"), finish("length")), drops()])
    answer = ask(user, model.id)
    assert (answer["status"], answer["finish_reason"]) == ("complete", "length")


def test_a_server_that_stays_open_after_the_end(user, model):
    model.script([raw(delta(content="Hi"), finish(), "[DONE]"), Gate()])
    assert ask(user, model.id)["status"] == "complete"


def test_a_server_that_ignores_stream(user, model):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": USAGE}
    model.script(raw(json.dumps(whole, indent=2).encode(), content_type="application/json"))
    answer = ask(user, model.id)
    assert (answer["content"], answer["usage"]["input_tokens"]) == ("Hi", 7)


def test_a_web_page_in_place_of_an_answer(user, upstream, either):
    upstream.script(raw(b"<html><title>Sign in to Wi-Fi</title></html>", content_type="text/html"))
    assert failure(ask(user, either)) == "provider_bad_response"


def test_one_huge_chunk(user, upstream, either):
    upstream.script(says("é" * 3_000_000))
    assert ask(user, either)["content"] == "é" * 3_000_000


@pytest.mark.parametrize(
    ("status", "said", "code"),
    [
        (400, "Bad image", "provider_rejected"),
        (400, "This model's maximum context length is 8192 tokens", "context_length_exceeded"),
        (400, "The input token count (9) exceeds the maximum number of tokens", "context_length_exceeded"),
        (413, "Request exceeds the maximum size", "context_length_exceeded"),
        (400, "Your credit balance is too low", "provider_quota"),
        (401, "Revoked", "provider_auth"),
        (429, "Slow down", "provider_rate_limited"),
        (500, "Oops", "provider_error"),
        (529, "Overloaded", "provider_busy"),
    ],
)
def test_a_refusal_is_quoted_without_the_key_and_not_retried(user, upstream, either, status, said, code):
    upstream.script(fails(status, f"{said} for {upstream.key}"))
    answer = ask(user, either)
    assert failure(answer) == code
    assert answer["error"]["message"].endswith(f"{said} for [key]")
    assert len(upstream.requests) == 1


def test_a_redirect_is_not_followed(user, upstream, either):
    upstream.script(fails(307, "", {"Location": f"{upstream.url}/chat/completions"}), says("Followed"))
    assert "moved to" in ask(user, either)["error"]["message"]


def test_a_provider_that_has_gone(user, upstream, either):
    upstream.close()
    assert failure(ask(user, either)) == "provider_unreachable"


def test_stopping_closes_the_request(user, upstream, either):
    upstream.script([says("One"), Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", either)
    socket.expect("chat.message.delta")
    stopped = ok(user.post(f"messages/{answer['id']}/stop"))
    eventually(lambda: upstream.disconnects == 1)
    assert stopped["usage"]["output_tokens"] is None


def test_many_streams_at_once_lose_nothing(user, model):
    """Enough are open for reads to be merged, and each then drops with chunks still unread."""
    gate, words = Gate(), [f"{number} " for number in range(20)]
    model.script(*[[says("Go "), gate, says(*words, gap=0.003), drops()]] * 60)
    socket = user.socket()
    answers = [socket.ask("Count", model.id) for _ in range(60)]
    for answer in answers:
        socket.expect("chat.message.delta", message_id=answer["id"])
    gate.open()
    assert {socket.ending(answer)["content"] for answer in answers} == {"Go " + "".join(words)}


def test_a_silent_provider_times_out_and_holds_up_nothing(new_server, upstream):
    server = new_server(SWITCHBOARD_PROVIDER_TIMEOUT="2")
    with Client(
        server.url, server.run("create_token", "a", "--create-user", "--admin").stdout.strip()
    ) as user:
        for kind in ("openai", "anthropic"):
            form = {"name": kind, "kind": kind, "base_url": upstream.url, "api_key": upstream.key}
            ok(user.post("admin/providers", json=form))
        upstream.script(Gate(), Gate(), [says("One"), Gate()])
        with ThreadPoolExecutor() as pool:
            waiting = [pool.submit(ask, user, f"{kind}/scripted") for kind in ("openai", "anthropic")]
            upstream.request(2)
            assert len(ok(user.get("models"))["results"]) == 3
            stalled = ask(user, "openai/scripted")
        assert [failure(each.result()) for each in waiting] == ["provider_timeout"] * 2
        assert (failure(stalled), stalled["content"]) == ("provider_timeout", "One")
        eventually(lambda: upstream.disconnects == 3)
