import uuid

import pytest
from django.utils import timezone

from chat import trash
from chat.models import Conversation, Message
from chat.parts import Text
from tests.support.client import LOOPBACK, ok, refusal, signed_in
from tests.support.model import says
from tests.support.server import eventually


def pages(client, path, **query):
    cursor = None
    while True:
        page = ok(client.get(path, params={**query, **({"cursor": cursor} if cursor else {})}))
        yield page["results"]
        if not (cursor := page["next_cursor"]):
            return


@pytest.mark.parametrize(
    ("content", "title"),
    [
        ("\n  Plan a\n\ttrip ", "Plan a trip"),
        ("word " * 100, " ".join(["word"] * 12) + "…"),
        ("中" * 500, "中" * 60 + "…"),
    ],
)
def test_the_first_words_become_the_title(user, content, title):
    socket = user.socket()
    socket.send("chat.message.send", content=content, model=LOOPBACK)

    assert socket.expect("chat.message.accepted")["conversation"]["title"] == title


def test_the_list_is_paged_with_the_latest_first(user, stranger):
    chats = [user.new_chat(title=str(number)) for number in range(5)]
    user.ask(chats[1], "Hello")

    titles = [[chat["title"] for chat in page] for page in pages(user, "conversations", limit=2)]

    assert titles == [["1", "4"], ["3", "2"], ["0"]]
    assert ok(stranger.get("conversations"))["results"] == []


def test_other_tabs_hear_of_changes(user):
    socket, chat = user.socket(), user.new_chat()
    ok(user.patch(f"conversations/{chat}", json={"title": "Renamed"}))
    ok(user.delete(f"conversations/{chat}"))

    assert socket.expect("chat.conversation.updated", title="Renamed")["id"] == chat
    assert socket.expect("chat.conversation.deleted") == {"id": chat}


@pytest.mark.parametrize("branches", ["active", "all"])
def test_a_chain_of_ten_thousand_messages_opens_goes_on_and_deletes(user, model, branches):
    chat, ids = user.new_chat(), [uuid.uuid4() for _ in range(10_000)]
    Message.objects.bulk_create(
        Message(
            id=ids[n],
            conversation_id=chat,
            parent_id=ids[n - 1] if n else None,
            position=n,
            role="assistant" if n % 2 else "user",
            status="complete",
            parts=[Text(text=str(n))],
        )
        for n in range(10_000)
    )
    Conversation.objects.filter(pk=chat).update(leaf_id=ids[-1])

    newest_first = list(pages(user, f"conversations/{chat}/messages", limit=500, branches=branches))
    assert [int(m["content"]) for page in newest_first[::-1] for m in page] == list(range(10_000))

    model.script(says("Still here"))
    assert user.ask(chat, "And now?", model.id)["content"] == "Still here"
    assert len(model.request(1)["messages"]) == 10_001

    fork = ok(user.post(f"messages/{ids[700]}/fork", json={}))["id"]
    copied = list(pages(user, f"conversations/{fork}/messages", limit=500))
    assert [int(m["content"]) for page in copied[::-1] for m in page] == list(range(701))

    ok(user.delete(f"conversations/{chat}"))
    Conversation.with_deleted.filter(pk=chat).update(deleted_at=timezone.now() - trash.KEPT_FOR)
    assert refusal(user.post(f"conversations/{chat}/restore")) == (404, "not_found")
    assert eventually(lambda: not Message.objects.filter(conversation=chat).exists())


ROUTES = [
    ("GET", "conversations/{chat}", None),
    ("PATCH", "conversations/{chat}", {"title": "Taken"}),
    ("DELETE", "conversations/{chat}", None),
    ("GET", "conversations/{chat}/messages", None),
    ("POST", "conversations/{chat}/messages", {"content": "Hello", "model": LOOPBACK}),
    ("GET", "conversations/{own}/messages?cursor={message}", None),
    ("GET", "conversations/{chat}/usage", None),
    ("GET", "messages/{message}", None),
    ("POST", "messages/{message}/stop", None),
    ("POST", "messages/{message}/retry", None),
]


@pytest.mark.parametrize(("method", "path", "body"), ROUTES)
def test_someone_elses_id_looks_like_a_missing_one(user, stranger, method, path, body):
    chat, own = user.new_chat(), stranger.new_chat()
    answer = user.ask(chat, "Private")
    before = user.messages(chat, branches="all")

    foreign = stranger.request(method, path.format(chat=chat, message=answer["id"], own=own), json=body)
    missing = stranger.request(
        method, path.format(chat=uuid.uuid4(), message=uuid.uuid4(), own=own), json=body
    )

    assert refusal(foreign) == (404, "not_found")
    assert foreign.content == missing.content
    assert user.messages(chat, branches="all") == before


def test_a_parent_must_be_in_the_same_conversation(user, stranger):
    secret = user.ask(user.new_chat(), "Private")
    socket = stranger.socket()

    for target in (
        {},
        {"conversation_id": stranger.new_chat()},
        {"conversation_id": secret["conversation_id"]},
    ):
        socket.send("chat.message.send", content="Hello", model=LOOPBACK, parent_id=secret["id"], **target)
        assert socket.expect("error")["code"] == "not_found"
    assert len(ok(stranger.get("conversations"))["results"]) == 1


@pytest.mark.parametrize("query", ["cursor=x", "limit=1"])
def test_the_pages_own_query_does_not_page_its_list_of_chats(server, user, query):
    chats = [user.new_chat(), user.new_chat()]

    page = signed_in(server.url, user.username, user.password).get(f"/?{query}")

    assert [chat in page.text for chat in chats] == [True, True]
