"""A chat of 1,000 messages: opening, copying, sharing, downloading and deleting it."""

from functools import partial

from tests.benchmarks.wide.seeding import erase, fill, fill_messages, id_of, key
from tests.support.client import ok


def seed(length):
    from chat.models import Conversation

    leaf = key(1, length - 1)
    fill("chat.Conversation", 1, id=key(3), user_id=id_of("user"), title="'Long'", leaf_id=leaf)
    fill_messages(length, per_chat=length, chat=key(3, 0))
    chat = Conversation.objects.get(title="Long")
    return str(chat.pk), str(chat.messages.get(position=0).pk), str(chat.leaf_id)


def run(bench):
    length, user = 1000 * bench.scale, bench.user
    chat, first, last = bench.inside(seed, length)
    timed = partial(bench.time, door="REST", size=f"{length:,} messages")
    path = f"conversations/{chat}"

    def read(**query):
        assert user.messages(chat, **query)

    def download(kind):
        assert len(user.get(f"{path}/{kind}").raise_for_status().content) > length * 600

    timed("Open a chat", work=read)
    timed("Open a chat at its first message", work=partial(read, around=first))
    timed("List every branch", work=partial(read, branches="all"))
    timed("A chat's cost", work=lambda: ok(user.get(f"{path}/usage")))
    timed("Download a chat as Markdown", work=partial(download, "markdown"), repeats=3)
    timed("Download a chat as JSON", work=partial(download, "json"), repeats=3)
    timed("Share a chat", work=lambda: ok(user.post(f"{path}/shares")), repeats=3)
    link = user.url + ok(user.get("shares"))["results"][0]["url"]
    timed(
        "View a shared chat",
        door="Link",
        work=lambda: (user.get(link).raise_for_status(), ok(user.get(f"{link}/pages/0"))),
    )
    timed("Fork a chat", work=lambda: ok(user.post(f"messages/{last}/fork", json={})), repeats=1)
    timed("Delete a chat", work=lambda: ok(user.delete(path)), repeats=1)
    timed("Erase it from the trash", door="", work=lambda: bench.inside(erase, {"pk": chat}), repeats=1)
