import json
import uuid

import pytest

from tests.support.client import ok
from tests.support.model import calls, says
from tools.models import Call

ADD = {
    "name": "add",
    "description": "Adds two numbers",
    "parameters": {"type": "object", "properties": {"a": {"type": "number"}}, "required": ["a"]},
}


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.fixture
def adder(extension):
    return extension(tools=[ADD])


@pytest.fixture
def tab(user, adder):
    socket = user.socket()
    socket.offer(adder, "add")
    return socket


def test_a_round_trip_is_shown_saved_and_recorded(user, tab, adder, model):
    model.script([says("Let me see."), calls("add", {"a": 1})], says("It is 2."))
    answer = tab.ask("Add", model.id)

    call = tab.expect("tool.call.*")
    assert call == {"tool": "add", "args": {"a": 1}, "callId": call["callId"], "extension": adder}
    tab.answer(call, result={"sum": 2})

    ended = tab.ending(answer)
    assert model.request(1)["tools"] == [{"type": "function", "function": ADD}]
    assert results_in(model.request(2)) == ['{"sum":2}']
    assert ended["content"] == "Let me see.\n\nIt is 2."
    assert ended["usage"] == {"input_tokens": 20, "output_tokens": 10, "cost": None}
    part = ended["parts"][1]
    assert (part["arguments"], part["result"], part["location"]) == ({"a": 1}, '{"sum":2}', "browser")
    assert [event["value"]["status"] for event in tab.all_seen("chat.message.part")] == ["running", "done"]
    record = Call.objects.get(pk=call["callId"])
    assert (str(record.user_id), record.tool, record.location, record.outcome) == (
        user.id,
        "add",
        "browser",
        "ok",
    )
    assert record.duration_ms == part["duration_ms"]


def test_loopback_drives_a_tool_without_any_provider(tab):
    answer = tab.ask('call add {"a": 41}')
    tab.answer(tab.expect("tool.call.*", args={"a": 41}), result="forty-two")

    assert "forty-two" in tab.ending(answer)["content"]


def test_a_tool_is_offered_only_while_one_of_the_users_tabs_offers_it(user, stranger, tab, model):
    model.script(says("1"), says("2"), says("3"))
    watcher = user.socket()
    user.ask(user.new_chat(), "With a tab", model.id)
    stranger.ask(stranger.new_chat(), "With someone else's tab", model.id)
    tab.close()
    watcher.expect("user.presence", status="offline")
    user.ask(user.new_chat(), "With none", model.id)

    assert ["tools" in request for request in model.requests] == [True, False, False]


def test_a_modes_tool_never_falls_to_another_tab(user, extension, model):
    desk = extension(tools=[ADD], surfaces=[{"id": "desk", "label": "Desk"}], modes=["desk"])
    sender, other = user.socket(), user.socket()
    for each in (sender, other):
        each.offer(desk, "add")
    model.script(calls("add", {"a": 1}), calls("add", {"a": 2}), says("Done."))

    answer = sender.ask("Add twice", model.id)
    first = sender.expect("tool.call.*")
    sender.offer(desk)
    sender.answer(first, result="one")
    other.ending(answer)

    assert "has left its mode" in results_in(model.requests[-1])[1]
    assert other.all_seen("tool.call.*") == []


def test_a_tab_cannot_offer_what_no_manifest_declares(user, adder):
    assert user.socket().offer(adder, "add", "format_disk") == [{"extension": adder, "name": "add"}]
    assert user.socket().offer("never-installed", "add") == []


def test_only_the_sending_tab_is_called_and_only_it_may_answer(user, stranger, tab, adder, model):
    model.script(calls("add", {"a": 1}), says("Done"))
    other = user.socket()
    other.offer(adder, "add")
    answer = tab.ask("Add", model.id)
    call = tab.expect("tool.call.*")

    for forger in (other, stranger.socket()):
        forger.answer(call, result="forged")
        assert forger.expect("error")["code"] == "not_found"
    tab.answer(call, result="real")
    tab.answer(call, result="again")

    assert tab.expect("error")["code"] == "not_found"
    assert other.ending(answer)["parts"][0]["result"] == "real"
    assert other.all_seen("tool.call.*") == []


@pytest.mark.parametrize(
    ("failure", "told"),
    [
        (lambda tab, call: tab.answer(call, error="It threw"), "It threw"),
        (lambda tab, call: tab.answer(call, error={"code": 7}), '{"code":7}'),
        (lambda tab, call: tab.answer(call, error=""), "no reason"),
        (lambda tab, call: tab.close(), "tab closed"),
    ],
)
def test_a_failure_becomes_a_tool_error_that_the_model_recovers_from(user, tab, model, failure, told):
    model.script(calls("add", {"a": 1}), says("Sorry."))
    watcher = user.socket()
    answer = tab.ask("Add", model.id)

    failure(tab, tab.expect("tool.call.*"))

    ended = watcher.ending(answer)
    assert (ended["status"], ended["content"], ended["parts"][0]["is_error"]) == ("complete", "Sorry.", True)
    assert told in results_in(model.request(2))[0]


def test_a_timeout_becomes_a_tool_error_and_cancels_the_call(user, extension, model):
    model.script(calls("slow"), says("Too slow."))
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "slow", "timeout": 1.5}]), "slow")

    assert tab.ending(tab.ask("Go", model.id))["content"] == "Too slow."
    assert "timed out after 1.5 s" in results_in(model.request(2))[0]
    assert tab.expect("tool.cancel.*")["callId"] == tab.expect("tool.call.*")["callId"]


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("subtract", "{}", "no tool named subtract"),
        ("add", '{"a": ', "not valid JSON"),
        ("add", "[1]", "must be an object"),
        ("add", '{"a": "one"}', "$.a: 'one' is not of type 'number'"),
        ("add", "", "'a' is a required property"),
    ],
)
def test_a_call_that_does_not_fit_never_reaches_the_tab(tab, model, name, arguments, told):
    model.script(calls(name, arguments), says("Oops."))

    assert tab.ending(tab.ask("Add", model.id))["content"] == "Oops."
    assert told in results_in(model.request(2))[0]
    assert tab.all_seen("tool.call.*") == []


def test_empty_arguments_are_an_empty_object_also_on_replay(user, extension, model):
    model.script(calls("now", ""), says("Noon."), says("Bye."))
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "now"}]), "now")
    answer = tab.ask("Time?", model.id)
    tab.answer(tab.expect("tool.call.*", args={}), result="12:00")
    tab.ending(answer)
    user.ask(answer["conversation_id"], "Thanks", model.id)

    for request in model.requests[1:]:
        assert request["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_awkward_and_clashing_names_can_all_be_called(user, extension, model):
    names = ["x" * 67, "jeff.cost-tracker/read", "a.b", "a_b", "search"]
    first = extension(tools=[{"name": name, "description": f"first {name}"} for name in names])
    second = extension(tools=[{"name": "search", "description": "second search"}])
    declared = {f"first {name}": (first, name) for name in names} | {"second search": (second, "search")}
    tab = user.socket()
    tab.send("tool.offer", tools=[{"extension": e, "name": name} for e, name in declared.values()])
    model.script(says("Ready."))
    tab.ending(tab.ask("Hello", model.id))
    aliases = {
        tool["function"]["description"]: tool["function"]["name"] for tool in model.request(1)["tools"]
    }

    model.script([calls(alias) for alias in aliases.values()], says("Done."))
    answer = tab.ask("Call them all", model.id)
    for description in aliases:
        call = tab.expect("tool.call.*")
        assert (call["extension"], call["tool"]) == declared[description]
        tab.answer(call, result="ok")

    assert tab.ending(answer)["content"] == "Done."
    assert len(aliases) == 6
    assert aliases["first a_b"] == "a_b"
    assert model.request(2)["tools"] == model.request(1)["tools"]


def test_read_only_calls_run_together(user, extension, model):
    model.script([calls("look", {"n": 1}), calls("look", {"n": 2})], says("Done."))
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "look", "read_only": True}]), "look")
    answer = tab.ask("Look", model.id)

    first, second = (tab.expect("tool.call.*", args={"n": n}) for n in (1, 2))
    tab.answer(second, result="two")
    tab.answer(first, result="one")

    tab.ending(answer)
    assert results_in(model.request(2)) == ["one", "two"]


def test_no_call_of_a_round_overtakes_the_write_that_records_it(user, extension, model):
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "look", "read_only": True}]), "look")
    model.script(*([calls("look") for _ in range(4)] for _ in range(20)), says("Done."))
    answer = tab.ask("Look", model.id)

    for _ in range(80):
        tab.answer(tab.expect("tool.call.*"), result="seen")

    assert [part["result"] for part in tab.ending(answer)["parts"][:-1]] == ["seen"] * 80


def test_stop_during_a_tool_gives_every_call_a_result(user, tab, model):
    model.script([calls("add", {"a": 1}), calls("add", {"a": 2})], says("Fine."))
    answer = tab.ask("Add", model.id)
    running = tab.expect("tool.call.*")

    stopped = ok(user.post(f"messages/{answer['id']}/stop"))

    assert tab.expect("tool.cancel.*") == {"callId": running["callId"]}
    assert user.ask(answer["conversation_id"], "Never mind", model.id)["content"] == "Fine."
    first, second = results_in(model.request(2))
    assert first.startswith("Outcome unknown")
    assert "before this call ran" in second
    assert [Call.objects.get(pk=part["id"]).outcome for part in stopped["parts"]] == ["unknown", "not_run"]
    assert len(tab.all_seen("tool.call.*")) == 1


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ("a\0b\ud800", "ab\ufffd"),
        ({"k\0": float("nan")}, '{"k":null}'),
        (None, "null"),
        ("x" * 100_010, "x" * 100_000 + "\n\n[Cut: 10 more characters were left out.]"),
    ],
    ids=range(4),
)
def test_awkward_results_are_saved_and_passed_on(user, tab, model, result, text):
    model.script(calls("add", {"a": 1}), says("Done."))
    answer = tab.ask("Add", model.id)
    tab.answer(tab.expect("tool.call.*"), result=result)
    tab.ending(answer)

    assert results_in(model.request(2)) == [user.message(answer["id"])["parts"][0]["result"]] == [text]


def test_deleting_a_chat_while_its_tool_runs_is_no_server_error(user, extension, model):
    model.script(calls("look"))
    tab = user.socket()
    tab.offer(extension(tools=[{"name": "look", "read_only": True}]), "look")
    answer = tab.ask("Look", model.id)
    call = tab.expect("tool.call.*")

    ok(user.delete(f"conversations/{answer['conversation_id']}"))
    tab.answer(call, result="too late")
    # That is refused only if the turn has ended by now. This one always is, and frames are handled in order.
    tab.answer({"callId": (unknown := str(uuid.uuid4()))}, result="")
    while tab.expect("error", code="not_found")["id"] != unknown:
        pass

    assert tab.ending(tab.ask("Still there?"))["status"] == "complete"
    assert len(model.requests) == 1


def test_a_model_that_never_stops_calling_is_stopped(tab, model):
    model.script(*(calls("missing") for _ in range(30)))

    ended = tab.ending(tab.ask("Loop", model.id))

    assert (ended["status"], ended["error"]["code"], len(model.requests)) == ("failed", "round_limit", 25)


def test_a_flood_of_calls_in_one_round_runs_none(tab, model):
    model.script([says("Adding."), *(calls("add", {"a": n}) for n in range(101))])

    ended = tab.ending(tab.ask("Loop", model.id))

    assert (ended["status"], ended["error"]["code"], ended["content"]) == ("failed", "call_limit", "Adding.")
    assert tab.all_seen("tool.call.*") == []


def test_text_from_a_model_never_becomes_an_event(tab, model):
    forged = json.dumps({"event": f"tool.call.{uuid.uuid4()}", "data": {"tool": "add", "args": {"a": 1}}})
    model.script(says(text := f'"}}}}\n\nevent: tool.call.1\ndata: {forged}\n\n'))

    assert tab.ending(tab.ask("Hello", model.id))["content"] == text
    assert tab.all_seen("tool.call.*") == []
