import uuid

import httpx2
import pytest

from chat import trash
from chat.models import Conversation, Message, SharePage
from chat.parts import Text
from switchboard.accounts.models import User
from tests.support.client import ok, refusal
from tests.support.files import picture, upload
from tests.support.model import calls, says, thinks


@pytest.fixture
def anyone(server):
    with httpx2.Client(base_url=server.url, trust_env=False) as client:
        yield client


def share(user, chat):
    return ok(user.post(f"conversations/{chat}/shares"))


def test_a_link_shows_one_branch_as_it_was_and_nothing_else(user, anyone, model):
    chat = user.new_chat(title="Plans </script>", system_prompt="SECRET prompt")
    shown, other = upload(user, "shown.png", picture()), upload(user, "SECRET.png", picture())
    document = upload(user, "notes.txt", b"SECRET notes")
    model.script(says("SECRET answer"), [thinks("SECRET thought"), calls("SECRET")], says("Go north"))
    abandoned = user.ask(chat, "SECRET question", model.id, files=[other])
    answer = user.ask(chat, "Where?", model.id, replaces=abandoned["parent_id"], files=[shown, document])
    url = share(user, chat)["url"]
    ok(user.post(f"messages/{answer['id']}/edit", json={"content": "SECRET edit"}))
    user.ask(chat, "SECRET later")

    page, messages, image = (anyone.get(url + path) for path in ("", "/pages/0", f"/images/{shown}"))
    assert [[part.get("text") or part["name"] for part in each["parts"]] for each in messages.json()] == [
        ["shown.png", "notes.txt", "Where?"],
        ["Go north"],
    ]
    for hidden in ("SECRET", user.username, user.id, chat, model.id, document, "Plans </script>"):
        assert hidden not in page.text + messages.text
    assert image.headers["content-type"] == "image/png"
    for reply in (page, messages, image):
        assert "noindex" in reply.headers["x-robots-tag"]
        assert "no-store" in reply.headers["cache-control"]
    assert {anyone.get(f"{url}/images/{file}").status_code for file in (other, document)} == {404}


def test_a_link_dies_when_revoked_and_with_its_chat_or_user(user, stranger, anyone):
    chats = [user.new_chat() for _ in range(3)]
    assert refusal(user.post(f"conversations/{chats[0]}/shares")) == (409, "conflict")
    for chat in chats:
        user.ask(chat, "Hi")
    links = [share(user, chat) for chat in chats]

    def working():
        return [anyone.get(f"{link['url']}/pages/0").is_success for link in links]

    assert ok(user.get("shares"))["results"] == links[::-1]
    assert ok(stranger.get("shares"))["results"] == []
    for path in ("shares", "markdown", "json"):
        assert refusal(stranger.get(f"conversations/{chats[0]}/{path}")) == (404, "not_found")
    assert refusal(stranger.post(f"conversations/{chats[0]}/shares")) == (404, "not_found")
    assert refusal(stranger.delete(f"shares/{links[0]['id']}")) == (404, "not_found")
    assert working() == [True, True, True]
    ok(user.delete(f"shares/{links[0]['id']}"))
    ok(user.delete(f"conversations/{chats[1]}"))
    assert working() == [False, False, True]
    assert ok(user.get("shares"))["results"] == links[2:]
    User.objects.filter(pk=user.id).update(is_active=False)
    assert working() == [False, False, False]
    User.objects.get(pk=user.id).delete()
    assert not SharePage.objects.filter(share__in=[link["id"] for link in links]).exists()


def test_markdown_keeps_each_message_to_itself(user, model):
    chat = user.new_chat(title="a/b: *计划*")
    model.script([thinks("Hm"), says("````md\n```\ncut off")], says("Done"))
    user.ask(chat, "One", model.id, files=[upload(user, "my_notes.txt", b"Hi")])
    user.ask(chat, "Two", model.id)
    reply = user.get(f"conversations/{chat}/markdown", headers={"Accept": "text/markdown"})
    assert (
        reply.headers["content-disposition"] == "attachment; filename*=utf-8''a%20b%20%E8%AE%A1%E5%88%92.md"
    )
    assert reply.text == (
        "# a/b: \\*计划\\*\n\n## You\n\n> 📎 my\\_notes.txt\n\nOne\n\n"
        f"## {model.id}\n\n````md\n```\ncut off\n````\n\n## You\n\nTwo\n\n## {model.id}\n\nDone\n"
    )


def test_a_chain_of_ten_thousand_messages_exports_and_shares(user, anyone):
    chat, ids = user.new_chat(), [uuid.uuid4() for _ in range(10_000)]
    Message.objects.bulk_create(
        Message(
            id=id,
            conversation_id=chat,
            parent_id=ids[n - 1] if n else None,
            position=n,
            role=["user", "assistant"][n % 2],
            status="complete",
            parts=[Text(text=f"Number {n}")],
        )
        for n, id in enumerate(ids)
    )
    Conversation.objects.filter(pk=chat).update(leaf_id=ids[-1])
    expected = [f"Number {n}" for n in range(10_000)]

    lines = user.get(f"conversations/{chat}/markdown").text.splitlines()
    assert [line for line in lines if line.startswith("Number")] == expected
    exported = ok(user.get(f"conversations/{chat}/json"))["messages"]
    assert [message["parts"][0]["text"] for message in exported] == expected
    link = share(user, chat)
    assert link["message_count"] == 10_000
    assert anyone.get(f"{link['url']}/pages/99").json()[-1]["parts"][0]["text"] == expected[-1]
    trash.erase(Conversation.objects.filter(pk=chat))
