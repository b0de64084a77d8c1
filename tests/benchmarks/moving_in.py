"""The side-by-side figures of importing one Open WebUI export of 95,000 messages, and of searching it.

The import runs once, since the peer's takes minutes.
"""

import json
import statistics
import tempfile
import time
import uuid
from pathlib import Path

from tests.benchmarks import open_webui, products
from tests.benchmarks.imports import bring
from tests.benchmarks.page_samples import history
from tests.support.client import Client, ok

CHATS, MESSAGES_EACH, RARE_WORD, SEARCHES = 950, 100, "zyzzyva", 11


def export():
    for number in range(CHATS):
        texts = list(history(MESSAGES_EACH))
        if number == CHATS // 2:
            texts[10] = "user", f"What is a {RARE_WORD}?"
        yield {"id": str(uuid.uuid4()), **open_webui.chat_of(f"Chat {number}", texts)}


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def searching(search):
    def once():
        assert len(search()) == 1

    return statistics.median(seconds(once) for _ in range(SEARCHES)) * 1000


def ours(chats):
    with products.switchboard(1) as running, tempfile.TemporaryDirectory() as folder:
        user = Client(running.server.url, running.tokens[0])
        (file := Path(folder, "chats.json")).write_text(json.dumps(chats))

        def move_in():
            assert bring(user, file) == CHATS * MESSAGES_EACH

        def wait_for_index():
            while search()["is_indexing"]:
                time.sleep(0.5)

        def search(**cursor):
            return ok(user.get("search", params={"q": RARE_WORD, **cursor}))

        def all_hits(**cursor):
            """A slow search takes several requests to read what the peer reads in one."""
            page = search(**cursor)
            return page["results"] + (all_hits(cursor=page["next_cursor"]) if page["next_cursor"] else [])

        yield "Import 95,000 messages, s", seconds(move_in)
        yield "Then, until search has them all, s", seconds(wait_for_index)
        yield "Search them for a rare word, ms", searching(all_hits)


def peers(chats):
    with products.open_webui_peer(1), open_webui.admin_client() as api:
        body = {"content": json.dumps({"chats": chats}), "headers": {"Content-Type": "application/json"}}
        yield (
            "Import 95,000 messages, s",
            seconds(lambda: api.post("/chats/import", **body).raise_for_status()),
        )
        yield (
            "Search them for a rare word, ms",
            searching(lambda: ok(api.get("/chats/search", params={"text": RARE_WORD}))),
        )


def figures(names, _runs):
    chats = list(export())
    for name, measure in {products.OURS: ours, products.OPEN_WEBUI: peers}.items():
        if name in names:
            with products.load_on_core_1():
                yield from ((row, name, figure) for row, figure in measure(chats))
