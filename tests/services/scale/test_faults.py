"""2,000 turns, while workers are killed, Redis and PostgreSQL restart, and sockets drop."""

import asyncio
import random
from collections import Counter

import aiohttp
import psycopg

from tests.services.scale.faulty import Tab
from tests.services.scale.support import add_vendor, client_of, tokens_for, workers_of
from tests.support.loop import run
from tests.support.model import calls, says
from tests.support.packages import write_package
from tests.support.server import eventually

USERS, CHATS_EACH, TURNS_EACH = 8, 10, 25
TURNS = USERS * CHATS_EACH * TURNS_EACH


def reply(_, request):
    text = next(each["content"] for each in reversed(request["messages"]) if each["role"] == "user")
    # A turn that failed leaves its question unanswered, and that is joined to the next.
    text = text.rpartition("\n\n")[2]
    tool = text.partition(" ")[0]
    if tool != "plain" and request["messages"][-1]["role"] == "user":
        return calls(tool, {"text": text})
    return says("About ", text, ".", gap=0.01)


def serving(server):
    return eventually(lambda: len(found := workers_of(server)) == 2 and found, 60)


async def converse(tab, number, chance, done):
    chat = (await tab.get("conversations", "POST"))["id"]
    kinds = chance.choices(["plain", "quiet", "asking"], [6, 2, 1], k=TURNS_EACH)
    done["chats"].append((tab, chat))
    for turn, kind in enumerate(kinds):
        await tab.take_turn(chat, f"{kind} {number}.{turn}")
        done["turns"] += 1


async def do_harm(faults, done):
    for number, fault in enumerate(faults, 1):
        while done["turns"] < number * TURNS * 0.8 / len(faults):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        await asyncio.to_thread(fault)


async def storm(server, tokens, faults, chance):
    done = {"turns": 0, "chats": []}
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=20)) as session,
        asyncio.timeout(400),
    ):
        tabs = [Tab(session, server.url, token, random.Random(chance.random())) for token in tokens]
        async with asyncio.TaskGroup() as tasks:
            sockets = [tasks.create_task(tab.stay_connected()) for tab in tabs]
            lanes = enumerate(tabs * CHATS_EACH)
            chats = (converse(tab, number, random.Random(chance.random()), done) for number, tab in lanes)
            await asyncio.gather(do_harm(faults, done), *chats)
            for socket in sockets:
                socket.cancel()
        pages = [
            (tab, await tab.get(f"conversations/{chat}/messages?branches=all&limit=500"))
            for tab, chat in done["chats"]
        ]
    return tabs, [(tab, message) for tab, page in pages for message in page["results"]]


def test_nothing_is_lost_doubled_or_left_running(new_server, services, shared, vendor, tmp_path):
    postgres, redis = services
    server = new_server(**shared, arguments=["--workers", "2"], SWITCHBOARD_STOP_SECONDS="5")
    add_vendor(server, vendor)
    for name, permissions in (("quiet", []), ("asking", ["api:GET /api/v1/me"])):
        tools = [{"name": name, "timeout": 3}]
        server.run(
            "install_extension", write_package(tmp_path, id=name, tools=tools, permissions=permissions)
        )
    tokens = tokens_for(server, *(f"user-{number}" for number in range(USERS)))
    client_of(server, tokens[0])
    vendor.behave = reply
    chance, harm = random.Random(8), random.Random(88)
    faults = [
        *[lambda: harm.choice(serving(server)).kill()] * 3,
        lambda: harm.choice(serving(server)).terminate(),
        *[redis.crash_and_restart, postgres.crash_and_restart] * 2,
    ]
    chance.shuffle(faults)

    tabs, stored = run(storm(server, tokens, faults, chance))

    questions = [message for _, message in stored if message["role"] == "user"]
    answers = {message["parent_id"]: message for _, message in stored if message["role"] == "assistant"}
    assert {each["id"] for each in questions} == {question for tab in tabs for question in tab.acknowledged}
    assert (
        len({each["content"] for each in questions})
        == len(questions)
        == len(answers)
        == len(stored) / 2
        == TURNS
    )
    for tab, message in stored:
        assert tab.view[message["id"]] == message
    for question in questions:
        answer, whole = answers[question["id"]], f"About {question['content']}."
        assert (
            answer["content"] == whole
            if answer["status"] == "complete"
            else whole.startswith(answer["content"])
        )
    runs = sum((tab.runs for tab in tabs), Counter())
    assert (max(runs.values()), len(runs) > TURNS / 5) == (1, True)

    statuses = Counter(answer["status"] for answer in answers.values())
    assert statuses.keys() <= {"complete", "interrupted", "failed", "stopped"}
    # Otherwise the faults have missed, or have done more harm than they should.
    assert statuses["interrupted"] > 0
    assert statuses["complete"] > TURNS * 0.7
    with psycopg.connect(shared["DATABASE_URL"]) as database:
        assert database.execute("SELECT count(*) FROM tools_call WHERE status <> 'done'").fetchone() == (0,)
    assert "Traceback" not in server.log
    print(dict(statuses), len(runs), "tool runs,", sum(tab.connections for tab in tabs), "connections")
