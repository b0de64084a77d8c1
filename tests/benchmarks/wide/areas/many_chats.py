"""One user with 10,000 chats: the sidebar's lists, folders, search, the trash and retention."""

import time
from datetime import UTC, datetime, timedelta
from functools import partial

from tests.benchmarks.wide.seeding import ago, erase, fill, fill_messages, id_of, key
from tests.support.client import ok
from tests.support.server import eventually

DAYS, FOLDERS = 1000, 20
LISTS = {
    "List recent chats": "pinned=false&archived=false&filed=false",
    "List pinned chats": "pinned=true&archived=false",
    "List archived chats": "archived=true",
    "List unread chats": "unread=true",
}


def seed(count):
    user, time = id_of("user"), ago(f"{DAYS} * (1 - n / {count}.0)")
    fill("chat.Folder", FOLDERS, id=key(2), user_id=user, name="'Folder ' || n")
    fill(
        "chat.Conversation",
        count,
        id=key(3),
        user_id=user,
        title="'Notes on topic' || (n % 997) || ' and case' || n",
        leaf_id=key(1, "n * 2 + 1"),
        folder_id=f"iif(n % 5, NULL, {key(2, f'max(0, n / 5 % {FOLDERS * 2} - {FOLDERS})')})",
        is_pinned="n % 1000 = 1",
        is_archived="n % 10 = 2",
        is_unread="n % 5000 = 3",
        created_at=time,
        updated_at=time,
    )
    fill_messages(count * 2, per_chat=2, chat=key(3, "n / 2"))


def run(bench):
    count, user = 10_000 * bench.scale, bench.user
    bench.inside(seed, count)
    timed = partial(bench.time, door="REST", size=f"{count:,} chats")

    def listed(path):
        page = ok(user.get(path))
        assert page["results"], path
        return page

    def is_indexed():
        time.sleep(0.5)
        return not ok(user.get("search?q="))["is_indexing"]

    timed("Index the titles that are left after seeding", work=lambda: eventually(is_indexed, 300), repeats=1)
    for name, query in LISTS.items():
        timed(name, work=partial(listed, f"conversations?{query}"))
    folder = next(each["id"] for each in listed("folders")["results"] if each["name"] == "Folder 0")
    timed("List a folder", work=partial(listed, f"conversations?folder_id={folder}"))
    page = listed("conversations")
    for _ in range(count // 1000):
        page = listed(f"conversations?limit=500&cursor={page['next_cursor']}")
    timed("List from the middle", work=partial(listed, f"conversations?cursor={page['next_cursor']}"))
    timed("Find a title", work=partial(listed, "search?q=notes case7777"))
    paths = [f"conversations/{chat['id']}" for chat in page["results"][:50]]
    for name, change in {
        "Archive 50 chats": lambda path: user.patch(path, json={"is_archived": True}),
        "Delete 50 chats": user.delete,
        "Bring back 50 chats": lambda path: user.post(f"{path}/restore"),
    }.items():
        timed(name, work=lambda change=change: [ok(change(path)) for path in paths], repeats=1)
    timed("Delete a folder with a tenth", work=lambda: ok(user.delete(f"folders/{folder}")), repeats=1)
    oldest = {"updated_at__lt": str(datetime.now(UTC) - timedelta(DAYS * 0.9))}
    timed("Erase a tenth, as retention does", door="", work=lambda: bench.inside(erase, oldest), repeats=1)
