import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import ok, refusal
from tests.support.model import Gate, calls, says
from tools.models import Call

REACHES_OUT = ["api:GET /api/v1/models"]
TOOLS = [{"name": "drain"}, {"name": "peek", "read_only": True}]


@pytest.fixture
def ops(extension):
    return extension(permissions=REACHES_OUT, tools=TOOLS)


@pytest.fixture
def tab(user, ops):
    socket = user.socket()
    socket.offer(ops, "drain", "peek")
    return socket


def pause(user, model, *steps, chat=None):
    model.script(list(steps) or calls("drain", {"node": "node-3"}))
    answer = user.ask(chat or user.new_chat(), "Drain it", model.id)
    assert answer["status"] == "awaiting_approval"
    return answer


def allow(tab, model, answer, decision):
    model.script(says("Drained."))
    tab.send("tool.decide", callId=answer["parts"][0]["id"], decision=decision)
    tab.answer(tab.expect("tool.call.*"), result="ok")
    return tab.ending(answer)


def test_a_call_waits_for_approval_over_rest(user, tab, model):
    answer = pause(user, model)
    (call,) = answer["parts"]
    assert (call["status"], call["arguments"]) == ("pending", {"node": "node-3"})
    assert tab.expect("chat.message.updated") == answer
    assert tab.all_seen("tool.call.*") == []
    model.script(says("Drained."))

    with ThreadPoolExecutor(1) as pool:
        deciding = pool.submit(user.decide, call, "once")
        tab.answer(tab.expect("tool.call.*", args={"node": "node-3"}), result="ok")
        ended = ok(deciding.result())

    assert (ended["id"], ended["status"], ended["content"]) == (answer["id"], "complete", "Drained.")
    assert ended["usage"]["input_tokens"] == 20
    assert Call.objects.get(pk=call["id"]).decision == ended["parts"][0]["decision"] == "once"
    assert refusal(user.decide(call, "once")) == (409, "conflict")


def test_a_denied_call_never_runs_and_the_model_is_told(user, tab, model):
    answer = pause(user, model)
    model.script(says("As you wish."))

    assert ok(user.decide(answer["parts"][0], "deny"))["content"] == "As you wish."
    assert "denied" in model.request(2)["messages"][-1]["content"]
    tab.ending(answer)
    assert tab.all_seen("tool.call.*") == []


def test_an_approved_read_only_tool_needs_no_approval(tab, model):
    model.script(calls("peek"), says("Seen."))
    answer = tab.ask("Peek", model.id)
    tab.answer(tab.expect("tool.call.*"), result="ok")

    assert tab.ending(answer)["content"] == "Seen."


@pytest.mark.parametrize(
    ("decision", "asks_here", "asks_elsewhere"),
    [("once", True, True), ("chat", False, True), ("always", False, False)],
)
def test_how_far_a_decision_reaches(user, stranger, tab, ops, model, decision, asks_here, asks_elsewhere):
    chat = allow(tab, model, pause(user, model), decision)["conversation_id"]

    for target, asks in [(chat, asks_here), (user.new_chat(), asks_elsewhere)]:
        if asks:
            pause(user, model, chat=target)
        else:
            model.script(calls("drain"), says("Again."))
            answer = tab.ask("Again", model.id, conversation_id=target)
            tab.answer(call := tab.expect("tool.call.*"), result="ok")
            tab.expect("chat.message.received", content="Again.", conversation_id=target)
            assert Call.objects.get(pk=call["callId"]).decision == decision, answer
    stranger.socket().offer(ops, "drain")
    pause(stranger, model)


def test_approvals_do_not_carry_over_to_the_next_release(user, tab, ops, extension, model):
    waiting = pause(user, model)
    allow(tab, model, pause(user, model), "always")

    extension(id=ops, version="2.0.0", permissions=REACHES_OUT, tools=TOOLS)
    tab.offer(ops, "drain")

    pause(user, model)
    model.script(says("It changed."))
    assert "no longer available" in ok(user.decide(waiting["parts"][0], "once"))["parts"][0]["result"]
    tab.ending(waiting)
    assert len(tab.all_seen("tool.call.*")) == 1


def test_each_call_of_a_round_gets_its_own_decision(user, tab, model):
    answer = pause(user, model, calls("drain", {"n": 1}), calls("drain", {"n": 2}), calls("peek"))
    first, second, _ = answer["parts"]
    model.script(says("Done."))

    assert ok(user.decide(second, "once"))["status"] == "awaiting_approval"
    tab.send("tool.decide", callId=first["id"], decision="deny")
    for _ in range(2):
        tab.answer(tab.expect("tool.call.*"), result="ok")

    assert [part.get("is_error") for part in tab.ending(answer)["parts"]] == [True, False, False, None]
    assert [call["args"] for call in tab.all_seen("tool.call.*")] == [{"n": 2}, {}]


def test_a_new_message_denies_what_is_pending(user, tab, model):
    waiting = pause(user, model)
    model.script(says("Moving on."))

    user.ask(waiting["conversation_id"], "Never mind", model.id)

    ended = tab.ending(waiting)
    assert (ended["status"], ended["parts"][0]["decision"]) == ("stopped", "deny")
    assert "denied" in model.request(2)["messages"][-2]["content"]
    assert refusal(user.decide(waiting["parts"][0], "once")) == (409, "conflict")


def test_a_queued_message_denies_what_the_turn_ahead_then_asks(tab, model):
    model.script([gate := Gate(), calls("drain")], says("Moving on."))
    first = tab.ask("Drain it", model.id)
    second = tab.ask("Never mind", model.id, conversation_id=first["conversation_id"])
    gate.open()

    assert tab.ending(second)["content"] == "Moving on."
    assert tab.ending(first)["parts"][0]["decision"] == "deny"


def test_only_the_owner_decides(user, stranger, admin, tab, model):
    answer = pause(user, model)

    for other in (stranger, admin):
        assert refusal(other.decide(answer["parts"][0], "once")) == (404, "not_found")
    assert refusal(user.decide(answer["parts"][0], "maybe")) == (400, "invalid_request")
    assert user.message(answer["id"]) == answer


def test_resuming_with_no_tab_is_a_tool_error(user, tab, model):
    answer, watcher = pause(user, model), user.socket()
    tab.close()
    watcher.expect("user.presence", status="offline")
    model.script(says("No tab."))

    ended = ok(user.decide(answer["parts"][0], "once"))

    assert (ended["content"], ended["parts"][0]["is_error"]) == ("No tab.", True)


def test_resuming_rechecks_access_to_the_model(user, admin, tab, model):
    answer = pause(user, model)
    ok(admin.delete(f"admin/providers/{model.provider['id']}"))

    ended = ok(user.decide(answer["parts"][0], "once"))

    assert (ended["status"], ended["error"]["code"]) == ("failed", "model_not_found")
    assert Call.objects.get(pk=answer["parts"][0]["id"]).outcome == "not_run"


@pytest.mark.parametrize("seed", range(8))
def test_racing_decisions_and_stops_run_a_call_at_most_once_and_only_if_allowed(user, extension, model, seed):
    tab = user.socket()
    tab.offer(extension(permissions=REACHES_OUT, tools=[{"name": "drain", "timeout": 0.2}]), "drain")
    answer = pause(user, model, calls("drain"), calls("drain"))
    model.script(says("Done."))
    moves = [(call, decision) for call in answer["parts"] for decision in ("once", "once", "deny")]
    moves += [None] * (seed % 2)
    random.Random(seed).shuffle(moves)

    def play(move):
        return (user.decide(*move) if move else user.post(f"messages/{answer['id']}/stop")).status_code

    with ThreadPoolExecutor(len(moves)) as pool:
        statuses = list(pool.map(play, moves))

    ended = tab.ending(answer)
    assert set(statuses) <= {200, 409}
    assert user.message(answer["id"]) == ended
    for part in ended["parts"][:2]:
        won = [
            move[1]
            for move, status in zip(moves, statuses, strict=True)
            if move and move[0]["id"] == part["id"] and status == 200
        ]
        assert won == ([part["decision"]] if part["decision"] else [])
        assert len(tab.all_seen(f"tool.call.{part['id']}")) <= (won == ["once"])
        assert part["status"] == Call.objects.get(pk=part["id"]).status == "done"
