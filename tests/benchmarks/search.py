"""Times GET /search and the chat list over a million messages in 100,000 chats.

    python -m tests.benchmarks.search FOLDER [--users 1000] [--messages 1000000]

The data is built in FOLDER on the first run, which takes minutes, and kept for the next.
With TEST_POSTGRES_URL, it is built there on every run.
"""

import argparse
import os
import random
import statistics
import string
import time
import uuid
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import django

from tests.support.client import Client, ok
from tests.support.databases import new_database
from tests.support.server import Server

CHAT_LENGTH, WORDS, CHATS_PER_COMMIT = 10, 60, 500
REPEATS, PAGE = 5, 20
SPAN = timedelta(days=3 * 365)
COMMON = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "function", "with", "C", "this", "there"]
QUERIES = {
    "rare word": "zyzzyva",
    "missing word": "qqqqqqqqqq",
    "common word": "the",
    "two common words": "function there",
    "half a common word": "th",
    "rare, then common": "zyzzyva the",
    "common, then rare": "the zyzzyva",
    "punctuation": "C++",
    "common phrase": '"of the"',
    "rare phrase of common words": '"of with is that for the"',
    "Chinese, rare": "北京大学",
    "Chinese, one character": "一",
    "missing phrase of common pairs": '"the the the the the the the the the"',
    "phrase of the commonest pair": '"the the the"',
    "that, then half a word": '"the the the the the" th',
    "missing run of common terms": "the.the.the",
    "common symbols": "..",
    "every common word": " ".join(COMMON),
    "common words, one rare and short": "function there with that this zq",
    "500 characters of words": " ".join(random.Random(2).choices(COMMON, k=100)),
    "500 characters of phrase": f'"{" ".join(random.Random(2).choices(COMMON, k=100))}"',
    "Chinese, missing run of one pair": "一" * 20,
    "Chinese, 250 single characters": " ".join(chr(0x4E00 + n) for n in range(250)),
    "Chinese, 500 in a run": "".join(chr(0x4E00 + n % 23) for n in range(500)),
    "every title": "chat",
}


def texts():
    """Words and Chinese characters by Zipf's law, with a rare one in every 100,000 messages."""
    chance = random.Random(1)
    made_up = (
        "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 10))) for _ in range(50_000)
    )
    words, characters = [*COMMON, *made_up], [chr(0x4E00 + n) for n in range(3000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    number = 0
    while True:
        number += 1
        if number % 10:
            text = " ".join(chance.choices(words, cum_weights=weights, k=WORDS)) + "."
        else:
            text = "".join(chance.choices(characters, cum_weights=weights[: len(characters)], k=WORDS))
        yield f"{text} zyzzyva the C++ 北京大学" if number % 100_000 == 1 else text


def build(users, messages):
    from django.db import connection, transaction

    from chat.models import Conversation, Message
    from chat.parts import Text
    from chat.search.indexer import index_batch
    from switchboard.accounts.models import User

    if Message.objects.exists():
        return
    owners = [User.objects.get_or_create(username=f"user{n}")[0] for n in range(users)]
    count, text, start = messages // CHAT_LENGTH, texts(), datetime.now(UTC) - SPAN
    for first in range(0, count, CHATS_PER_COMMIT):
        chats = [
            Conversation(user=owners[n % users], title=f"Chat {n}", updated_at=start + SPAN * n / count)
            for n in range(first, min(first + CHATS_PER_COMMIT, count))
        ]
        with transaction.atomic():
            Conversation.objects.bulk_create(chats)
            Message.objects.bulk_create(
                Message(
                    id=uuid.uuid4(),
                    conversation=chat,
                    position=n,
                    role="user",
                    status="complete",
                    parts=[Text(text=next(text))],
                    created_at=chat.updated_at,
                )
                for chat in chats
                for n in range(CHAT_LENGTH)
            )
    print("Stored; indexing", flush=True)
    began, has_more = time.process_time(), True
    while has_more:
        with transaction.atomic():
            has_more = index_batch()
    print(
        f"Indexing took {(time.process_time() - began) / messages * 1e6:.0f} µs of CPU a message", flush=True
    )
    if connection.vendor != "sqlite":
        connection.cursor().execute("ANALYZE")


def report(user, name, path, **query):
    """A slow search takes several requests to fill a page, so the slowest of them is what counts."""
    slowest, totals = [], []
    for _ in range(REPEATS):
        times, found, cursor = [], [], {}
        while cursor is not None and len(found) < PAGE:
            began = time.perf_counter()
            page = ok(user.get(path, params=query | cursor))
            times.append((time.perf_counter() - began) * 1000)
            found += page["results"]
            cursor = page["next_cursor"] and {"cursor": page["next_cursor"]}
        slowest.append(max(times))
        totals.append(sum(times))
    print(
        f"{name:34} {statistics.median(slowest):5.0f} ms a request  {statistics.median(totals):5.0f} ms"
        f" for {len(found):2} results in {len(times)}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=os.path.abspath)
    parser.add_argument("--users", type=int, default=1)
    parser.add_argument("--messages", type=int, default=1_000_000)
    options = parser.parse_args()
    server = Server(options.folder, **new_database())
    token = server.run("create_token", "user0", "--create-user").stdout.strip()
    os.environ.update(server.environment, DJANGO_SETTINGS_MODULE="switchboard.settings")
    django.setup()
    build(options.users, options.messages)
    try:
        user = Client(server.start().url, token)
        for name, q in QUERIES.items():
            report(user, name, "search", q=q)
        report(user, "recent chats", "conversations", pinned=False, archived=False, filed=False)
        report(user, "pinned chats", "conversations", pinned=True, archived=False)
        report(user, "archived chats", "conversations", archived=True)
        report(user, "unfinished answers", "unfinished-answers")
    finally:
        server.stop()


if __name__ == "__main__":
    main()
