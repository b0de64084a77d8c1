"""A chat that outgrows the context window."""

from hypothesis import given
from hypothesis import strategies as st

from chat.parts import Text, ToolCall
from chat.providers import sizes, window
from chat.providers.catalog import ECHO, Model
from chat.providers.types import Entry, Prompt
from tests.chat.routing.support import HELLO, correct, send, v1
from tests.support.client import ok, refusal
from tests.support.model import fails, says

TOO_LONG = fails(400, "This model's maximum context length is small.")


def questions_in(request):
    return [each["content"][:3] for each in request["messages"] if each["role"] == "user"]


def test_the_oldest_messages_are_left_out_and_counted(user, admin, provider):
    pool = provider()
    correct(admin, pool.id, context_window_override=4000, calls_tools=False)
    chat = user.new_chat(system_prompt="Always here.")
    answers = [ok(send(user, pool.id, f"{number:03}" + "x" * 1000, chat)) for number in range(20)]
    assert {answer["status"] for answer in answers} == {"complete"}
    assert answers[5]["routing"] == {}
    left_out = answers[-1]["routing"]["messages_left_out"]
    assert questions_in(pool.requests[-1]) == [f"{number:03}" for number in range(left_out // 2, 20)]
    assert pool.requests[-1]["messages"][0]["content"] == "Always here."
    # The cut moves now and then, and not with every message.
    assert len({questions_in(request)[0] for request in pool.requests}) <= 5
    assert len(user.messages(chat)) == 40


def test_an_unknown_window_is_learned_from_the_refusal(user, admin, provider):
    pool = provider()
    correct(admin, pool.id, calls_tools=False)
    pool.behave = lambda _, request: TOO_LONG if len(str(request["messages"])) > 8000 else says("Hi")
    chat = user.new_chat()
    answers = [ok(send(user, pool.id, "x" * 1000, chat)) for _ in range(15)]
    assert {answer["status"] for answer in answers} == {"complete"}
    assert answers[-1]["routing"]["messages_left_out"] > 0
    assert len(pool.requests) == 16

    assert ok(send(user, pool.id, "x" * 9000, chat))["error"]["code"] == "context_length_exceeded"
    assert ok(send(user, pool.id, "Shorter", chat))["status"] == "complete"


def test_a_callers_own_history_on_v1_is_never_cut(user, admin, provider):
    pool = provider(kind="anthropic")
    correct(admin, pool.id, context_window_override=10)
    pool.replies = {0: TOO_LONG}
    messages = [*HELLO, {"role": "assistant", "content": "x" * 999}, *HELLO]
    assert refusal(v1(user, pool.id, messages=messages)) == (400, "context_length_exceeded")
    assert [len(request["messages"]) for request in pool.requests] == [3]


def call(size):
    return ToolCall(id="1", wire_id="1", name="read", arguments="{}", result="r" * size)


SIZES = st.integers(1, 3000)
EXCHANGES = st.lists(st.tuples(SIZES, st.lists(SIZES, max_size=4)), min_size=1, max_size=12)


@given(EXCHANGES, st.integers(100, 6000))
def test_what_is_sent_is_a_whole_tail_that_fits_if_anything_can(exchanges, tokens):
    entries = []
    for question, results in exchanges:
        entries += [
            Entry("user", [Text(text="q" * question)]),
            *(Entry("assistant", [call(n)]) for n in results),
        ]
    model = Model(name="m", upstream=ECHO.upstream, context_window=tokens)
    fitted = window.fit(model, Prompt("", entries))
    sent = fitted.prompt.entries
    assert (sent[0].role, sent[-1].parts) == ("user", entries[-1].parts)
    assert [entry.role for entry in sent] == [entry.role for entry in entries[-len(sent) :]]
    assert (fitted.messages_left_out > 0) == (len(sent) < len(entries))
    blanked = [
        part for entry in sent for part in entry.parts if getattr(part, "result", "") == window.LEFT_OUT
    ]
    assert len(blanked) == fitted.results_left_out
    if sizes.size_of(fitted.prompt).likely_tokens > tokens:
        assert [entry.role for entry in sent].count("user") == 1
        assert all(len(entry.parts[0].result) <= len(window.LEFT_OUT) for entry in sent[1:-1])
