"""What providers are sent. The scripted model refuses any history that a vendor would."""

import json
import re
from decimal import Decimal

import pytest

from chat.models import UsageRecord
from tests.chat.providers.frames import delta, finish, fragment
from tests.support.client import LOOPBACK, Client, ok
from tests.support.model import calls, fails, raw, says, thinks
from tests.support.server import eventually


@pytest.fixture
def tab(user, extension):
    socket = user.socket()
    socket.offer(extension(tools=[{"name": "add", "description": "Adds", "parameters": {}}]), "add")
    return socket


def completes(answer):
    assert answer["status"] == "complete", answer["error"]
    return answer


def test_a_chat_changes_provider_on_every_turn(user, upstream, add):
    first, second, third = add(kind="anthropic"), add(kind="openai"), add(kind="anthropic")
    chat = user.new_chat(system_prompt="Be brief.")
    for number, model_id in enumerate([first, second, third, first]):
        odd_calls = [calls("no.such/tool", "{broken", id="functions.x:0"), calls("other", id="same")]
        upstream.script([thinks(f"Thought {number}"), *odd_calls, calls("other", id="")], says("Done"))
        completes(user.ask(chat, "Go", model_id))

    def thoughts_in(number):
        return re.findall(r"Thought \d", json.dumps(upstream.request(number)))

    assert [thoughts_in(number) for number in (2, 3, 5, 8)] == [
        ["Thought 0"],
        [],
        [],
        ["Thought 0", "Thought 3"],
    ]
    assert upstream.request(3)["messages"][0] == {"role": "system", "content": "Be brief."}
    assert upstream.request(5)["system"] == "Be brief."
    # The cache's mark moves on, and all before it stays the same.
    assert upstream.request(2)["messages"][-1]["content"][-1].pop("cache_control") == {"type": "ephemeral"}
    assert upstream.request(8)["messages"][:4] == [
        *upstream.request(2)["messages"],
        {"role": "assistant", "content": [{"type": "text", "text": "Done"}]},
    ]


def test_opaque_thinking_goes_back_in_order(user, upstream, add):
    hidden = {"type": "redacted_thinking", "data": "abc"}
    start = {"type": "content_block_start", "index": 9, "content_block": hidden}
    upstream.script([thinks(""), says("\n"), raw(start), thinks("Seen"), calls("x")], says("Done"))
    completes(user.ask(user.new_chat(), "Go", add(kind="anthropic")))
    blocks = upstream.request(2)["messages"][1]["content"]
    assert [block.get("thinking", block.get("data")) for block in blocks] == ["", "abc", "Seen", None]


@pytest.mark.parametrize("nothing", [fails(500, "Oops"), says(""), thinks("Only this")])
def test_an_empty_answer_leaves_no_empty_message(user, upstream, either, nothing):
    upstream.script(nothing, says("Hi"))
    chat = user.new_chat()
    user.ask(chat, "One", either)
    completes(user.ask(chat, "Two", either))
    assert [message["role"] for message in upstream.request(2)["messages"]] == ["user"]


def test_reasoning_details_go_back_whole_and_only_to_their_issuer(user, upstream, add):
    block = {"type": "reasoning.text", "index": 0}
    pieces = [{**block, "text": "a"}, {**block, "text": "b"}, {**block, "signature": "s"}]
    frames = [delta(reasoning=piece.get("text"), reasoning_details=[piece]) for piece in pieces]
    upstream.script(raw(*frames, fragment("x", id="1"), finish()), says("Done"), says("Done"))
    chat = user.new_chat()
    completes(user.ask(chat, "Go", add(preset="openrouter")))
    completes(user.ask(chat, "Go", add()))
    assert upstream.request(2)["messages"][1]["reasoning_details"] == [
        {**block, "text": "ab", "signature": "s"}
    ]
    assert "reasoning_details" not in upstream.request(3)["messages"][1]


def test_deepseek_gets_its_own_reasoning_and_an_empty_field_for_others(user, tab, upstream, add):
    upstream.script([thinks("Theirs"), says("One")], [thinks("Mine"), calls("x")], says("Two"))
    chat = user.new_chat()
    user.ask(chat, "Go", add())
    completes(user.ask(chat, "Go", add(preset="deepseek")))
    answers = [message for message in upstream.request(3)["messages"] if message["role"] == "assistant"]
    assert [message["reasoning_content"] for message in answers] == ["", "Mine"]


def test_mistral_gets_short_ids_and_no_stream_options(user, upstream, add):
    upstream.script(calls("x"), says("Done"))
    completes(user.ask(user.new_chat(), "Go", add(preset="mistral")))
    assert re.fullmatch("[A-Za-z0-9]{9}", upstream.request(2)["messages"][2]["tool_call_id"])
    assert "stream_options" not in upstream.request(2)


def test_mistral_gets_no_question_straight_after_a_tool_result(user, upstream, add):
    upstream.script(calls("x"), fails(500, "Oops"), says("Done"))
    chat, model_id = user.new_chat(), add(preset="mistral")
    user.ask(chat, "Go", model_id)
    completes(user.ask(chat, "Again", model_id))
    assert [message["role"] for message in upstream.request(3)["messages"][-3:]] == [
        "tool",
        "assistant",
        "user",
    ]


def test_gemini_is_told_that_another_models_call_has_no_signature(user, upstream, add):
    upstream.script([calls("x"), calls("y")], says("Done"), says("Done"))
    chat = user.new_chat()
    user.ask(chat, "Go", add())
    completes(user.ask(chat, "Go", add(preset="gemini")))
    first, second = upstream.request(3)["messages"][1]["tool_calls"]
    assert ("skip_thought_signature_validator" in str(first), "extra_content" in second) == (True, False)


def test_claude_on_openrouter_gets_a_cache_mark_and_an_unknown_server_nothing(user, upstream, add):
    upstream.models = ["anthropic/claude"]
    upstream.script(says("Hi"), says("Hi"))
    for model_id in (add(preset="openrouter"), add()):
        completes(user.ask(user.new_chat(), "Go", model_id))
    assert upstream.request(1)["messages"][0]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert "cache" not in json.dumps(upstream.request(2))


def test_lists_say_what_models_can_do(user, upstream, try_adding):
    def abilities(kind, *models):
        upstream.models = [{"id": str(number), **model} for number, model in enumerate(models)]
        name = ok(try_adding(kind=kind))["name"]
        listed = [
            each["capabilities"]
            for each in ok(user.get(f"{user.url}/v1/models"))["data"]
            if each["provider"] == name
        ]
        return [(each["vision"], each["efforts"], each["embeddings"]) for each in listed]

    assert abilities(
        "openai",
        {},
        {"architecture": {"input_modalities": ["text", "image"]}, "supported_parameters": ["reasoning"]},
        {"capabilities": {"vision": False}, "supported_parameters": ["tools"]},
        {"reasoning": {"supported_efforts": ["high", "low"]}},
        {"type": "embedding"},
    ) == [
        (None, None, False),
        (True, None, False),
        (False, [], False),
        (None, ["low", "high"], False),
        (None, None, True),
    ]
    yes, no = {"supported": True}, {"supported": False}
    assert abilities(
        "anthropic",
        {},
        {"capabilities": {"image_input": yes, "effort": {**yes, "low": yes, "high": yes, "max": no}}},
        {"capabilities": {"image_input": no, "effort": no}},
    ) == [(None, None, False), (True, ["none", "minimal", "low", "high"], False), (False, [], False)]


def test_anthropic_thinks_where_its_list_says_that_it_can(user, upstream, add):
    capabilities = {"thinking": {"types": {"adaptive": {"supported": True}}}}
    upstream.models = [{"id": "new", "capabilities": capabilities, "max_tokens": 4096}, "old"]
    upstream.script(says("Hi"), says("Hi"))
    new = add(preset="anthropic")
    for model_id in (new, new.replace("/new", "/old")):
        completes(user.ask(user.new_chat(), "Go", model_id))
    assert (upstream.request(1)["thinking"]["type"], upstream.request(1)["max_tokens"]) == ("adaptive", 4096)
    assert "thinking-binding-controls" in upstream.headers[0]["anthropic-beta"]
    assert "thinking" not in upstream.request(2)


def test_a_model_that_refuses_tools_is_asked_without_them_from_then_on(user, tab, model):
    model.script(fails(400, "gemma:2b does not support tools"), says("Hi"), says("Hi"))
    for _ in range(2):
        completes(user.ask(user.new_chat(), "Go", model.id))
    assert ["tools" in request for request in model.requests] == [True, False, False]


def test_a_refusal_that_quotes_the_request_takes_tools_from_nobody(user, tab, model):
    model.script(fails(400, "Invalid: 'does not support tools'"), says("Hi"), says("Hi"))
    for text in ("It does not support tools", "Go"):
        completes(user.ask(user.new_chat(), text, model.id))
    assert ["tools" in request for request in model.requests] == [True, False, True]


@pytest.mark.parametrize("key", ["sk-stored-key", None])
def test_nothing_comes_from_the_sdks_variables_or_an_earlier_response(new_server, upstream, key):
    upstream.key = key
    names = ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]
    variables = {f"{sdk}_{name}": "ambient" for sdk in ("OPENAI", "ANTHROPIC") for name in names}
    variables |= {
        f"{sdk}_CUSTOM_HEADERS": "X-A: ambient\nAuthorization: ambient" for sdk in ("OPENAI", "ANTHROPIC")
    }
    server = new_server(**variables)
    with Client(
        server.url, server.run("create_token", "a", "--create-user", "--admin").stdout.strip()
    ) as user:
        for kind in ("openai", "anthropic"):
            # A name, since a cookie jar would ignore a bare address.
            url = upstream.url.replace("127.0.0.1", "localhost")
            ok(
                user.post(
                    "admin/providers", json={"name": kind, "kind": kind, "base_url": url, "api_key": key}
                )
            )
            upstream.script(says("Hi"))
            completes(user.ask(user.new_chat(), "Go", f"{kind}/scripted"))
    server.stop()
    assert "Unclosed" not in server.log
    for headers in upstream.headers:
        assert not re.search("ambient|somebody", str(headers))
        assert headers.get("Authorization") == (key and f"Bearer {key}")


def test_cost_is_the_list_price_with_cached_tokens_cheaper(user, upstream, add):
    upstream.models = ["gpt-4o"]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
    upstream.script(raw(delta(content="Hi"), finish(usage=usage)))
    model_id = add()
    # Per million: $2.50 in, $1.25 cached and $10 out.
    assert user.ask(user.new_chat(), "Go", model_id)["usage"]["cost"] == 0.003
    record = eventually(UsageRecord.objects.filter(user_id=user.id).first)
    assert (record.model, record.input_tokens, record.cost) == (model_id, 1000, Decimal("0.003"))


def test_anthropics_cached_tokens_are_added_to_its_input(user, upstream, add):
    upstream.models = ["claude-haiku-4-5"]
    usage = {"input_tokens": 100, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 200}
    start = {"type": "message_start", "message": {"usage": usage}}
    end = {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}, "usage": {"output_tokens": 10}}
    upstream.script(raw(start, end))
    answer = user.ask(user.new_chat(), "Go", add(kind="anthropic"))
    # Per million: $1 in, $0.10 read, $1.25 written and $5 out.
    assert answer["usage"] == {"input_tokens": 1300, "output_tokens": 10, "cost": 0.0005}
    assert answer["finish_reason"] == "length"


def test_what_anthropic_charges_beside_its_totals_is_counted(user, upstream, add):
    upstream.models = ["claude-haiku-4-5"]
    answer = {"input_tokens": 100, "cache_creation_input_tokens": 1000, "output_tokens": 10}
    answer["cache_creation"] = {"ephemeral_1h_input_tokens": 1000}
    compaction = {"type": "compaction", "input_tokens": 5000, "output_tokens": 90}
    usage = {**answer, "server_tool_use": {"web_search_requests": 2}, "iterations": [compaction, answer]}
    upstream.script(raw({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}))
    # Per million: $1 in, $2 written for an hour and $5 out. A search is a cent.
    expected = {"input_tokens": 6100, "output_tokens": 100, "cost": 0.0276}
    assert user.ask(user.new_chat(), "Go", add(kind="anthropic"))["usage"] == expected


@pytest.mark.parametrize(
    ("name", "details", "cost"),
    [("gpt-audio", {"audio_tokens": 1000}, 0.033), ("gpt-4o", {"cached_tokens": 2000}, 0.0035)],
)
def test_audio_has_its_own_rate_and_impossible_details_make_nothing_free(
    user, upstream, add, name, details, cost
):
    upstream.models = [name]
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": details}
    upstream.script(raw(finish(usage=usage)))
    # Per million: $2.50 in, or $32 as audio, and $10 out.
    assert user.ask(user.new_chat(), "Go", add())["usage"]["cost"] == cost


@pytest.mark.parametrize(
    ("name", "preset"), [("gpt-4o", "ollama"), ("gpt-oss-120b", None), ("new", "openai")]
)
def test_no_price_is_made_up(user, upstream, add, name, preset):
    upstream.models = [name]
    upstream.script(says("Hi"))
    assert completes(user.ask(user.new_chat(), "Go", add(preset=preset)))["usage"]["cost"] is None


def test_a_reported_cost_is_believed(user, upstream, add):
    upstream.script(raw(finish(usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25})))
    assert user.ask(user.new_chat(), "Go", add(preset="openrouter"))["usage"]["cost"] == 0.25


@pytest.mark.parametrize("text", ["Hello, é 😀", "call me", "<think>a</think>", "x" * 100_000], ids=len)
def test_loopback_echoes(user, text):
    answer = user.ask(user.new_chat(), text, LOOPBACK)
    assert (answer["content"], answer["usage"]["cost"]) == (text, None)


def test_loopback_calls_a_tool_and_shows_its_result(tab):
    answer = tab.ask('call add {"a": 1}')
    tab.answer(tab.expect("tool.call.*", args={"a": 1}), result="```two")
    assert tab.ending(answer)["content"] == "`add` returned:\n\n````\n```two\n````"
    assert "Tools on offer: `add`" in tab.ending(tab.ask("call sum {}"))["content"]
