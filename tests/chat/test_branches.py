import uuid

import pytest
from django.utils import timezone

from chat.models import Conversation, Message
from tests.support.chats import long_chat
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import Gate, raw, says, thinks
from tests.support.server import eventually


def page(user, chat, **query):
    return ok(user.get(f"conversations/{chat}/messages", params=query))


def texts(user, chat, **query):
    return [message["content"] for message in user.messages(chat, **query)]


def act(user, verb, message, **body):
    return user.post(f"messages/{message['id']}/{verb}", json=body)


def heard(model, number):
    return [message["content"] for message in model.request(number)["messages"]]


def cut_off(text):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": "length"}
    return raw({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}, "[DONE]")


def test_editing_the_first_question_keeps_both_versions_and_the_choice(user, model):
    model.script(says("a1"), says("a2"), says("b1"), says("a3"))
    chat, socket = user.new_chat(), user.socket()
    first = user.ask(chat, "A1", model.id)["parent_id"]
    user.ask(chat, "A2", model.id)
    edited = user.ask(chat, "B1", model.id, replaces=first)["parent_id"]
    assert heard(model, 3) == ["B1"]
    assert texts(user, chat) == ["B1", "b1"]
    assert page(user, chat)["versions"] == [[first, edited]]
    socket.expect("chat.message.accepted", versions=[[first, edited]])

    socket.send("chat.message.choose", message_id=first)
    assert socket.expect("chat.conversation.switched", message_id=first)["conversation"]["id"] == chat
    user.ask(chat, "A3", model.id, parent_id=None)
    assert texts(user, chat) == ["A1", "a1", "A2", "a2", "A3", "a3"]


def test_a_branch_goes_on_as_it_did_when_last_seen(user, model):
    model.script(says("a"), says("old"), says("new"), says("b"))
    chat = user.new_chat()
    top = user.ask(chat, "A", model.id)
    old = user.ask(chat, "More", model.id)
    ok(act(user, "retry", old))
    ok(act(user, "choose", old))
    ok(act(user, "retry", top))
    assert texts(user, chat) == ["A", "b"]
    ok(act(user, "choose", top))
    assert texts(user, chat) == ["A", "a", "More", "old"]


def test_an_instruction_is_about_the_earlier_answer_and_leaves_no_trace(user, model):
    model.script(says("Long-winded"), says("Brief"), says("Next"))
    chat = user.new_chat()
    revised = ok(act(user, "retry", user.ask(chat, "Q", model.id), instruction="Make it {shorter}."))
    assert (revised["content"], revised["instruction"]) == ("Brief", "Make it {shorter}.")
    assert heard(model, 2)[:2] == ["Q", "Long-winded"]
    assert heard(model, 2)[2].endswith("Make it {shorter}.")
    user.ask(chat, "And?", model.id)
    assert heard(model, 3) == ["Q", "Brief", "And?"]


def test_a_cut_off_answer_goes_on_in_the_same_text(user, model):
    model.script(cut_off("```py\n🙂 = "), [thinks("Where was I?"), says("1\n", "```")], says("Yes"))
    chat, socket = user.new_chat(), user.socket()
    cut = socket.ending(socket.ask("Code", model.id, conversation_id=chat))
    socket.send("chat.message.continue", message_id=cut["id"])
    whole = socket.ending(cut)
    assert (whole["content"], whole["finish_reason"]) == ("```py\n🙂 = 1\n```", "stop")
    assert (whole["usage"]["input_tokens"], whole["usage"]["output_tokens"]) == (20, 10)
    written = [delta for delta in socket.all_seen("chat.message.delta") if delta["type"] == "text"]
    assert (written[1]["part"], written[1]["offset"]) == (0, len(cut["content"]))
    assert heard(model, 2)[:2] == ["Code", cut["content"]]

    user.ask(chat, "Done?", model.id)
    assert heard(model, 3) == ["Code", whole["content"], "Done?"]
    assert refusal(act(user, "continue", cut)) == (409, "conflict")


def test_a_stopped_answer_can_be_continued_past_the_next_beat(user, model):
    model.script([says("So"), Gate()], says(" far", " so", " good", gap=0.6))
    socket = user.socket()
    answer = socket.ask("Go", model.id)
    socket.expect("chat.message.delta")
    assert refusal(act(user, "continue", answer)) == (409, "conflict")
    ok(act(user, "stop", answer))
    whole = ok(act(user, "continue", answer))
    assert (whole["status"], whole["content"]) == ("complete", "So far so good")


def test_an_imported_answer_is_continued_by_another_model(user, model):
    model.script(says(" and more"))
    _, (question, answer) = long_chat(user, 2)
    assert refusal(user.post(f"messages/{answer}/continue")) == (404, "model_not_found")
    whole = ok(user.post(f"messages/{answer}/continue", json={"model": model.id}))
    assert (whole["content"], whole["model"]) == ("Message 1 and more", model.id)

    Message.objects.filter(pk=question).update(role="assistant")
    for verb in ("continue", "retry"):
        assert refusal(user.post(f"messages/{question}/{verb}", json={"model": model.id})) == (
            409,
            "conflict",
        )


def test_an_answer_is_edited_in_place_or_as_a_copy(user, model):
    model.script([thinks("Hm."), says("Wrong")], says("Next"))
    chat, socket = user.new_chat(), user.socket()
    answer = user.ask(chat, "Q", model.id)
    edited = ok(act(user, "edit", answer, content="Right"))
    assert (edited["id"], [part["text"] for part in edited["parts"]]) == (answer["id"], ["Hm.", "Right"])
    assert edited["edited_at"]
    assert edited["revision"] > answer["revision"]
    assert socket.expect("chat.message.edited") == edited

    socket.send("chat.message.edit", message_id=answer["id"], content="Other", as_copy=True)
    twin = socket.expect("chat.message.edited")
    assert page(user, chat)["versions"] == [[answer["id"], twin["id"]]]
    assert user.message(answer["id"]) == edited
    user.ask(chat, "And?", model.id)
    assert heard(model, 2) == ["Q", "Other", "And?"]


def test_a_fork_has_the_branch_and_the_settings_and_outlives_its_source(user, model):
    model.script(says("a"), says("b"), says("c"))
    chat = user.new_chat(title="Plans", system_prompt="Be brief", parameters={"temperature": 0})
    answer = user.ask(chat, "A", model.id)
    user.ask(chat, "B", model.id)
    forked = ok(act(user, "fork", answer))
    assert (forked["title"], forked["forked_from_id"]) == ("Fork of Plans", chat)
    assert texts(user, chat) == ["A", "a", "B", "b"]
    assert ok(user.get(f"conversations/{forked['id']}/usage"))["cost"] == 0

    ok(user.delete(f"conversations/{chat}"))
    user.ask(forked["id"], "C", model.id)
    assert heard(model, 3) == ["Be brief", "A", "a", "C"]
    assert model.request(3)["temperature"] == 0


def test_several_models_answer_at_once_and_the_chat_goes_on_with_one(user, model):
    gate = Gate()
    model.script([gate, says("Slow")], says("Next"))
    chat, socket, sent = user.new_chat(), user.socket(), str(uuid.uuid4())
    echo = socket.ask("Q", conversation_id=chat, compare_with=[model.id], id=sent)
    socket.ending(echo)
    _, slow = page(user, chat)["compared"]
    assert (slow["model"], slow["status"]) == (model.id, "streaming")
    assert ok(act(user, "choose", slow))["model"] == model.id
    gate.open()

    socket.ask("Q", conversation_id=chat, compare_with=[model.id], id=sent)
    user.ask(chat, "And?", model.id)
    assert heard(model, 2) == ["Q", "Slow", "And?"]
    assert page(user, chat)["versions"] == [[echo["id"], slow["id"]]]


def test_a_withdrawn_message_reaches_no_model_and_the_queue_closes_up(user, model):
    gate = Gate()
    model.script([says("one"), gate], says("three"))
    chat, socket = user.new_chat(), user.socket()
    one, two, three, four = (socket.ask(text, model.id, conversation_id=chat) for text in "1234")
    assert refusal(act(user, "withdraw", one)) == (409, "conflict")
    assert ok(act(user, "withdraw", two))["content"] == "2"
    socket.send("chat.message.withdraw", message_id=four["id"])
    socket.expect("chat.message.withdrawn", ids=[four["parent_id"], four["id"]])
    gate.open()
    socket.ending(three)
    assert heard(model, 2) == ["1", "one", "3"]
    assert texts(user, chat, branches="all") == texts(user, chat) == ["1", "one", "3", "three"]


def test_pages_around_a_message_lead_both_ways(user):
    chat, ids = long_chat(user, 10_000)
    around = page(user, chat, around=ids[1000], limit=4)
    assert [each["id"] for each in around["results"]] == ids[999:1003]
    assert (around["next_cursor"], around["newer_cursor"]) == (ids[998], ids[1002])
    assert texts(user, chat, after=ids[1002], limit=2) == ["Message 1003", "Message 1004"]
    assert page(user, chat, after=ids[-3])["newer_cursor"] is None

    user.ask(chat, "Elsewhere", replaces=ids[2])
    lost = user.get(f"conversations/{chat}/messages", params={"around": ids[1000]})
    assert refusal(lost) == (409, "conflict")
    ok(user.post(f"messages/{ids[1000]}/choose"))
    assert texts(user, chat, limit=1) == ["Message 9999"]


def test_a_temporary_chat_is_not_listed_and_goes_once_left(user):
    socket = user.socket()
    chat, kept, usual = user.new_chat(is_temporary=True), user.new_chat(is_temporary=True), user.new_chat()
    user.ask(chat, "Private")
    ok(user.patch(f"conversations/{kept}", json={"is_temporary": False}))
    assert {each["id"] for each in ok(user.get("conversations"))["results"]} == {kept, usual}
    assert refusal(user.patch(f"conversations/{usual}", json={"is_temporary": True}))[0] == 400

    def minutes_left(id, is_open):
        ok(user.post(f"conversations/{id}/presence", json={"is_open": is_open}))
        expiry = Conversation.objects.get(pk=id).expires_at
        return expiry and round((expiry - timezone.now()).total_seconds() / 60)

    assert [minutes_left(chat, False), minutes_left(chat, True), minutes_left(kept, False)] == [2, 60, None]
    Conversation.objects.filter(pk=chat).update(expires_at=timezone.now())
    socket.expect("chat.conversation.deleted", id=chat)
    eventually(lambda: not Message.objects.filter(conversation=chat).exists())


def test_a_strangers_message_looks_missing(user, stranger):
    chat = user.new_chat()
    answer = user.ask(chat, "Mine")
    for verb in ("choose", "edit", "fork", "continue", "withdraw"):
        assert refusal(act(stranger, verb, answer, content="x")) == (404, "not_found")
    theirs = stranger.new_chat()
    edit = {"content": "x", "model": LOOPBACK, "replaces": answer["parent_id"]}
    for response in (
        stranger.post(f"conversations/{theirs}/messages", json=edit),
        stranger.get(f"conversations/{theirs}/messages", params={"around": answer["id"]}),
        stranger.post(f"conversations/{chat}/presence", json={"is_open": False}),
    ):
        assert refusal(response) == (404, "not_found")


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"replaces": str(uuid.uuid4()), "parent_id": str(uuid.uuid4())}, 400),
        ({"compare_with": [LOOPBACK] * 4}, 400),
        ({"compare_with": ["no/such"]}, 404),
    ],
)
def test_a_bad_message_stores_nothing(user, fields, status):
    chat = user.new_chat()
    sent = user.post(f"conversations/{chat}/messages", json={"content": "x", "model": LOOPBACK, **fields})
    assert refusal(sent)[0] == status
    assert user.messages(chat) == []


def test_bad_parameters_are_named(user):
    for parameters, name in [({"temperature": 3}, "temperature"), ({"seed": 1}, "seed"), ([], "parameters")]:
        refused = user.post("conversations", json={"parameters": parameters})
        assert refused.status_code == 400
        assert name in refused.json()["error"]["message"]


def test_the_id_of_a_forked_question_starts_no_turn(user):
    question_id = user.ask(user.new_chat(), "Hello")["parent_id"]
    fork = ok(user.post(f"messages/{question_id}/fork", json={}))["id"]
    again = {"id": user.messages(fork)[0]["id"], "content": "Hello", "model": "loopback/echo"}

    assert user.post(f"conversations/{fork}/messages", json=again).status_code == 409
