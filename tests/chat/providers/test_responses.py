"""What is particular to the `responses` kind."""

import uuid

import pytest

from chat.providers.actions import add_provider
from tests.chat.providers.test_requests import completes
from tests.support.model import calls, fails, raw, says, thinks

TEXT = {"type": "response.output_text.delta", "delta": "So far"}


def test_each_message_goes_back_with_its_phase_and_only_to_its_issuer(user, upstream, add):
    upstream.script([says("Looking."), thinks("Hm."), says("Found.")], says("Hi"), says("Hi"))
    chat, model_id = user.new_chat(), add(kind="responses")
    assert user.ask(chat, "Go", model_id)["content"] == "Looking.\n\nFound."
    for each in (model_id, add(kind="responses")):
        completes(user.ask(chat, "More", each))
    assert [item.get("phase", item["type"]) for item in upstream.request(2)["input"][1:4]] == [
        "commentary",
        "reasoning",
        "final_answer",
    ]
    assert {item.get("phase", item["type"]) for item in upstream.request(3)["input"]} == {"message"}
    assert upstream.request(2)["prompt_cache_key"] == chat


def test_another_key_of_the_pool_gets_no_encrypted_reasoning(user, upstream):
    upstream.key = None
    name = f"test-{uuid.uuid4().hex[:8]}"
    provider = add_provider(
        name, kind="responses", base_url=upstream.url, keys=["sk-first-key", "sk-second-key"]
    )
    upstream.script([thinks("Hm."), calls("x")], fails(429, "Slow down"), says("Done"))
    completes(user.ask(user.new_chat(), "Go", f"{name}/scripted"))
    provider.delete()
    assert ["Hm." in str(request) for request in upstream.requests] == [False, True, False]


def test_a_model_that_does_not_reason_is_asked_plainly_from_then_on(user, upstream, add):
    upstream.script(
        fails(400, "Unsupported parameter: 'reasoning.summary' is not supported with this model."),
        fails(400, "Encrypted content is not supported with this model."),
        says("Hi"),
        says("Hi"),
    )
    model_id = add(kind="responses")
    for _ in range(2):
        completes(user.ask(user.new_chat(), "Go", model_id))
    assert [len({"reasoning", "include"} & set(request)) for request in upstream.requests] == [2, 1, 0, 0]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        (
            {
                "type": "response.incomplete",
                "response": {"incomplete_details": {"reason": "max_output_tokens"}},
            },
            "length",
        ),
        (
            {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}},
            "content_filter",
        ),
        (
            {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Oops"}}},
            "provider_error",
        ),
        (
            {"type": "error", "code": "context_length_exceeded", "message": "Too long"},
            "context_length_exceeded",
        ),
        ("[DONE]", "provider_incomplete"),
    ],
)
def test_each_ending_keeps_the_text(user, upstream, add, ending, outcome):
    upstream.script(raw(TEXT, ending))
    answer = user.ask(user.new_chat(), "Go", add(kind="responses"))
    assert (answer["content"], answer["finish_reason"] or answer["error"]["code"]) == ("So far", outcome)
