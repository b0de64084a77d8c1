from datetime import timedelta

from django.utils import timezone

from chat.models import Conversation, Message, SearchEntry, UsageRecord
from tests.support.client import ok, refusal
from tests.support.model import Gate, says
from tests.support.server import eventually


def titles(user, **query):
    return [chat["title"] for chat in ok(user.get("conversations", params=query))["results"]]


def change(user, chat, **fields):
    return ok(user.patch(f"conversations/{chat}", json=fields))


def test_chats_are_pinned_archived_tagged_and_filed(user, stranger):
    tab = user.socket()
    folder = ok(
        user.post("folders", json={"name": "Work", "model": "loopback/echo", "system_prompt": "Be brief"})
    )
    plain, pinned, archived = (user.new_chat(title=title) for title in ("plain", "pinned", "archived"))
    filed = ok(user.post("conversations", json={"title": "filed", "folder_id": folder["id"]}))
    user.new_chat(title="temporary", is_temporary=True)
    change(user, archived, is_archived=True)

    assert change(user, pinned, is_pinned=True, tags=["a", " b ", "a"])["tags"] == ["a", "b"]
    assert (filed["model"], filed["system_prompt"]) == ("loopback/echo", "Be brief")
    assert titles(user) == ["filed", "archived", "pinned", "plain"]
    assert titles(user, pinned=False, archived=False, filed=False) == ["plain"]
    assert (titles(user, pinned=True), titles(user, archived=True)) == (["pinned"], ["archived"])
    assert titles(user, folder_id=folder["id"]) == ["filed"]
    assert change(user, plain, folder_id=folder["id"])["system_prompt"] == ""

    for response in (
        stranger.post("conversations", json={"folder_id": folder["id"]}),
        stranger.patch(f"folders/{folder['id']}", json={"name": "Mine"}),
        stranger.delete(f"folders/{folder['id']}"),
        stranger.post(f"conversations/{plain}/read"),
    ):
        assert refusal(response) == (404, "not_found")
    assert refusal(user.patch(f"conversations/{plain}", json={"tags": ["x" * 51]}))[0] == 400

    user.ask(archived, "Back again")
    ok(user.patch(f"folders/{folder['id']}", json={"name": "Play"}))
    ok(user.delete(f"folders/{folder['id']}"))
    assert titles(user, archived=False, filed=False) == ["archived", "filed", "pinned", "plain"]
    assert tab.expect("chat.folder.updated", name="Play")["id"] == tab.expect("chat.folder.deleted")["id"]


def test_a_deleted_chat_looks_missing_comes_back_and_is_purged(user, stranger, model):
    model.script([says("So far"), Gate()])
    tab, chat = user.socket(), user.new_chat()
    answer = tab.ask("Hello", model.id, conversation_id=chat)
    user.wait_for(answer["id"], lambda message: message["content"])
    ok(user.delete(f"conversations/{chat}"))

    again = {"content": "Hello", "model": model.id}
    for response in (
        user.get(f"conversations/{chat}"),
        user.delete(f"conversations/{chat}"),
        user.get(f"messages/{answer['id']}"),
        user.post(f"conversations/{chat}/messages", json=again),
        stranger.post(f"conversations/{chat}/restore"),
    ):
        assert refusal(response) == (404, "not_found")
    assert titles(user) == ok(user.get("unfinished-answers"))["results"] == []

    ok(user.post(f"conversations/{chat}/restore"))
    assert [(m["content"], m["status"]) for m in user.messages(chat)] == [
        ("Hello", "complete"),
        ("So far", "stopped"),
    ]
    assert ok(user.get("search?q=far"))["results"]

    ok(user.delete(f"conversations/{chat}"))
    Conversation.with_deleted.filter(pk=chat).update(deleted_at=timezone.now() - timedelta(minutes=1))
    eventually(lambda: not SearchEntry.objects.filter(conversation_id=chat).exists())
    eventually(lambda: not Message.objects.filter(conversation=chat).exists())
    assert refusal(user.post(f"conversations/{chat}/restore")) == (404, "not_found")


def test_a_chat_is_unread_until_its_answer_has_ended_and_been_seen(user, stranger, model):
    model.script([says("Soon"), gate := Gate()])
    tab = user.socket()
    answer = tab.ask("Hello", model.id)
    path = f"conversations/{answer['conversation_id']}"
    ok(user.post(f"{path}/read"))
    assert ok(user.get(path))["is_unread"]
    assert [each["id"] for each in ok(user.get("unfinished-answers"))["results"]] == [answer["id"]]
    assert ok(stranger.get("unfinished-answers"))["results"] == []

    gate.open()
    tab.ending(answer)
    ok(user.post(f"{path}/read"))
    assert tab.expect("chat.conversation.read") == {"id": answer["conversation_id"]}
    assert not ok(user.get(path))["is_unread"]


def test_a_model_names_new_chats_but_never_over_a_rename(user, admin, model, request):
    assert refusal(user.put("admin/titles", json={"model": model.id}))[0] == 403
    assert refusal(admin.put("admin/titles", json={"model": "no/such"}))[0] == 400
    request.addfinalizer(lambda: ok(admin.put("admin/titles", json={"model": ""})))
    ok(admin.put("admin/titles", json={"model": model.id}))
    model.script(says('**Title:** "Baking in C#."\nHope that helps!'), [gate := Gate(), says("Too late")])
    tab, metered = user.socket(), UsageRecord.objects.filter(user=user.id, model=model.id)

    user.ask(user.new_chat(title="Chosen"), "Not this one")
    user.ask(user.new_chat(is_temporary=True), "Nor this")
    named = user.new_chat()
    user.ask(named, "How do I bake?")
    assert tab.expect("chat.conversation.updated", title="Baking in C#")["id"] == named
    assert "How do I bake?" in model.request(1)["messages"][-1]["content"]
    user.ask(named, "And then?")

    renamed = user.new_chat()
    user.ask(renamed, "Something else")
    model.request(2)
    change(user, renamed, title="Mine")
    gate.open()
    eventually(lambda: metered.count() == 2)
    user.ask(named, "A write that queues behind the title's")
    assert (titles(user), len(model.requests)) == (["Baking in C#", "Mine", "Chosen"], 2)
