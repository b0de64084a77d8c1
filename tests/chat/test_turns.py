import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest

from tests.support.client import LOOPBACK, ok, refusal, sse_events
from tests.support.model import Gate, drops, fails, says, thinks
from tests.support.server import eventually


def sent(request):
    return [(message["role"], message["content"]) for message in request["messages"]]


def contents(messages):
    return [message["content"] for message in messages]


def test_an_answer_is_returned_and_saved(user, model):
    model.script([thinks("Easy."), says("It is ", "4.")])
    chat = user.new_chat()

    answer = user.ask(chat, "2 + 2?", model.id)

    assert (answer["status"], answer["content"], answer["error"]) == ("complete", "It is 4.", None)
    assert answer["parts"] == [
        {"type": "reasoning", "text": "Easy.", "duration_ms": ANY},
        {"type": "text", "text": "It is 4."},
    ]
    assert answer["usage"] == {"input_tokens": 10, "output_tokens": 5, "cost": None}
    question, stored = user.messages(chat)
    assert (question["role"], question["content"], question["parent_id"]) == ("user", "2 + 2?", None)
    assert stored == answer
    assert answer["parent_id"] == question["id"]


def test_the_server_supplies_history_and_the_system_prompt(user, model):
    model.script(says("One."), says("Two."))
    chat = user.new_chat(system_prompt="Be brief.")
    user.ask(chat, "First", model.id)
    ok(user.patch(f"conversations/{chat}", json={"system_prompt": "Be kind."}))
    user.ask(chat, "Second", model.id)

    assert sent(model.request(1)) == [("system", "Be brief."), ("user", "First")]
    assert sent(model.request(2)) == [
        ("system", "Be kind."),
        ("user", "First"),
        ("assistant", "One."),
        ("user", "Second"),
    ]


def test_deltas_count_code_points_and_reach_every_socket(user, stranger, model):
    model.script([thinks("Hm"), says("😀é", "中", "!", gap=0.05)])
    sender, watcher, outsider = user.socket(), user.socket(), stranger.socket()

    answer = sender.ask("Hello", model.id)

    for socket in (sender, watcher):
        ended = socket.ending(answer)
        texts = {}
        for delta in socket.all_seen("chat.message.delta"):
            assert delta["offset"] == len(texts.get(delta["part"], ""))
            texts[delta["part"]] = texts.get(delta["part"], "") + delta["text"]
        assert list(texts.values()) == [part["text"] for part in ended["parts"]] == ["Hm", "😀é中!"]
    outsider.ending(outsider.ask("Mine"))
    assert answer["id"] not in repr(outsider.seen)


def test_rest_can_stream_the_same_events(user, model):
    model.script(says("a", "b", gap=0.05))
    body = {"content": "Hello", "model": model.id, "stream": True}

    with user.stream("POST", f"conversations/{user.new_chat()}/messages", json=body) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        (first, _), *deltas, (last, answer) = sse_events(response)

    assert (first, last) == ("chat.message.accepted", "chat.message.received")
    assert "".join(delta["text"] for _, delta in deltas) == answer["content"] == "ab"


def test_a_turn_outlives_its_socket(user, model):
    model.script([says("Before"), gate := Gate(), says(" and after")])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)
    socket.close()

    partial = user.wait_for(answer["id"], lambda message: message["content"])
    assert (partial["status"], partial["content"]) == ("streaming", "Before")
    gate.open()
    ended = user.wait_for(answer["id"], lambda message: message["status"] != "streaming")
    assert (ended["status"], ended["content"]) == ("complete", "Before and after")
    assert ended["revision"] > partial["revision"]


def test_a_turn_outlives_its_request(user, model):
    model.script([gate := Gate(), says("Still here")])
    body = {"content": "Hello", "model": model.id, "stream": True}
    with user.stream("POST", f"conversations/{(chat := user.new_chat())}/messages", json=body):
        model.request(1)
    gate.open()

    assert eventually(lambda: user.messages(chat)[-1]["status"] == "complete")
    assert contents(user.messages(chat)) == ["Hello", "Still here"]


def test_stop_keeps_the_text_and_hangs_up_on_the_provider(user, model):
    model.script([says("So far"), Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)
    socket.expect("chat.message.delta")

    stopped = ok(user.post(f"messages/{answer['id']}/stop"))

    assert (stopped["status"], stopped["content"]) == ("stopped", "So far")
    assert socket.ending(answer) == stopped
    assert eventually(lambda: model.disconnects == 1)
    assert ok(user.post(f"messages/{answer['id']}/stop")) == stopped


def test_a_failed_answer_keeps_its_text_and_can_be_retried(user, model):
    model.script([says("Half"), drops()], says("Whole"))
    chat = user.new_chat()
    failed = user.ask(chat, "Hello", model.id)
    assert (failed["status"], failed["content"]) == ("failed", "Half")
    assert failed["error"]["message"]

    retried = ok(user.post(f"messages/{failed['id']}/retry"))

    assert sent(model.request(2)) == [("user", "Hello")]
    assert contents(user.messages(chat)) == ["Hello", "Whole"]
    assert contents(user.messages(chat, branches="all")) == ["Hello", "Half", "Whole"]
    assert retried["parent_id"] == failed["parent_id"]


def test_a_chat_goes_on_after_an_answer_that_failed_empty(user, model):
    model.script(fails(500, "Overheated"), says("Back"))
    chat = user.new_chat()
    failed = user.ask(chat, "First", model.id)

    assert "Overheated" in failed["error"]["message"]
    assert failed["usage"] == {"input_tokens": None, "output_tokens": None, "cost": None}
    assert user.ask(chat, "Second", model.id)["content"] == "Back"


def test_a_running_answer_cannot_be_retried(user, model):
    model.script(Gate())
    answer = user.socket().ask("Hello", model.id)

    assert refusal(user.post(f"messages/{answer['id']}/retry")) == (409, "conflict")
    assert refusal(user.post(f"messages/{answer['parent_id']}/retry")) == (400, "invalid_request")


def test_the_same_id_makes_one_turn(user, model):
    model.script(says("Only ", "once", gap=0.2))
    chat, message_id = user.new_chat(), str(uuid.uuid4())

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: user.ask(chat, "Hello", model.id, id=message_id), range(4)))
    answers.append(user.ask(chat, "Hello", model.id, id=message_id))

    assert answers == [answers[0]] * 5
    assert [message["id"] for message in user.messages(chat)] == [message_id, answers[0]["id"]]
    assert len(model.requests) == 1


def test_resending_a_first_message_makes_one_conversation(user):
    sockets, message_id = [user.socket() for _ in range(3)], str(uuid.uuid4())
    for socket in sockets:
        socket.send("chat.message.send", content="Hello", model=LOOPBACK, id=message_id)

    answers = {sockets[0].expect("chat.message.accepted")["answer"]["id"] for _ in sockets}

    assert len(answers) == len(ok(user.get("conversations"))["results"]) == 1


def test_an_id_cannot_be_reused_for_another_message(user, stranger):
    chat, message_id = user.new_chat(), str(uuid.uuid4())
    user.ask(chat, "Hello", id=message_id)

    for client, target, content in [(user, chat, "Other"), (stranger, stranger.new_chat(), "Hello")]:
        body = {"content": content, "model": LOOPBACK, "id": message_id}
        assert refusal(client.post(f"conversations/{target}/messages", json=body)) == (409, "id_in_use")


def test_writers_that_append_at_once_all_survive_in_one_history(user, model):
    model.script(*(says(f"Answer {number}") for number in range(6)))
    chat = user.new_chat()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: user.ask(chat, f"Question {number}", model.id), range(6)))

    screen = [(message["role"], message["content"]) for message in user.messages(chat)]
    assert sorted(text for _, text in screen[::2]) == [f"Question {number}" for number in range(6)]
    assert [sent(request) for request in model.requests] == [screen[: 2 * n + 1] for n in range(6)]


def test_stopping_a_queued_turn_does_not_let_the_next_one_overtake(user, model):
    model.script([says("One"), gate := Gate(), says(" whole")], says("Three"))
    socket = user.socket()
    first = socket.ask("First", model.id)
    second, third = (socket.ask(text, model.id, conversation_id=first["conversation_id"]) for text in "23")

    assert ok(user.post(f"messages/{second['id']}/stop"))["status"] == "stopped"
    gate.open()

    assert socket.ending(third)["content"] == "Three"
    assert ("assistant", "One whole") in sent(model.request(2))


def test_a_parent_id_starts_a_branch(user, model):
    model.script(says("A"), says("B"), says("C"))
    chat = user.new_chat()
    first = user.ask(chat, "1", model.id)
    user.ask(chat, "2", model.id)

    user.ask(chat, "3", model.id, parent_id=first["id"])

    assert sent(model.request(3)) == [("user", "1"), ("assistant", "A"), ("user", "3")]
    assert contents(user.messages(chat)) == ["1", "A", "3", "C"]
    assert contents(user.messages(chat, branches="all")) == ["1", "A", "2", "B", "3", "C"]


def test_deleting_a_chat_ends_its_turn(user, model):
    model.script([says("So far"), Gate()])
    chat = user.new_chat()
    with ThreadPoolExecutor(1) as pool:
        body = {"content": "Hello", "model": model.id}
        waiting = pool.submit(user.post, f"conversations/{chat}/messages", json=body)
        model.request(1)
        ok(user.delete(f"conversations/{chat}"))

        assert refusal(waiting.result()) == (404, "not_found")
    assert eventually(lambda: model.disconnects == 1)


@pytest.mark.parametrize("door", ["rest", "socket"])
def test_nul_and_lone_surrogates_are_cleaned_on_entry(user, model, door):
    dirty, clean = "a\0b \ud83d \udc00c 😀", "ab \ufffd \ufffdc 😀"
    model.script(says(dirty))
    json_type = {"Content-Type": "application/json"}
    fields = json.dumps({"title": dirty, "system_prompt": dirty})
    chat = ok(user.post("conversations", content=fields, headers=json_type))

    if door == "rest":
        body = json.dumps({"content": dirty, "model": model.id})
        ok(user.post(f"conversations/{chat['id']}/messages", content=body))
    else:
        socket = user.socket()
        socket.ending(socket.ask(dirty, model.id, conversation_id=chat["id"]))

    assert chat["title"] == chat["system_prompt"] == clean
    assert contents(user.messages(chat["id"])) == [clean, clean]
