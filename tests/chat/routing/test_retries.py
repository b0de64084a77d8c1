"""Retries, on a server of their own, since the shared one has them off."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.chat.routing.support import send, v1
from tests.support.accounts import Accounts
from tests.support.client import Client, ok, refusal
from tests.support.databases import new_database
from tests.support.model import drops, fails, says
from tests.support.server import Server


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("patient"), **new_database())
    del server.environment["SWITCHBOARD_PROVIDER_RETRIES"]
    yield server.start()
    server.stop()
    assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def admin(patient):
    token = patient.run("create_token", "root", "--create-user", "--admin").stdout.strip()
    with closing(Client(patient.url, token)) as client:
        yield client


def in_turn(pool, *replies):
    waiting = iter(replies)
    pool.behave = lambda *_: next(waiting)


def test_a_wait_is_counted_down_and_honours_retry_after(admin, provider):
    in_turn(pool := provider(), fails(503, "Overloaded", {"Retry-After": "2"}), says("Hi"))
    socket, started = admin.socket(), time.monotonic()
    assert socket.ending(socket.ask("Hello", pool.id))["content"] == "Hi"
    assert time.monotonic() - started >= 2
    waits = socket.all_seen("chat.message.waiting")
    assert [wait["seconds"] for wait in waits][-3:] == [2, 1, 0]
    assert {wait["error"]["code"] for wait in waits} == {"provider_busy"}
    socket.close()


def test_the_user_can_stop_a_wait(admin, provider):
    in_turn(pool := provider(), fails(429, "Slow down", {"Retry-After": "50"}))
    socket = admin.socket()
    answer = socket.ask("Hello", pool.id)
    # Up to half a second of jitter is added.
    assert 40 <= socket.expect("chat.message.waiting")["seconds"] <= 51
    assert (ok(admin.post(f"messages/{answer['id']}/stop"))["status"], pool.used) == ("stopped", [0])
    socket.close()


def test_v1_retries_briefly_and_leaves_a_long_wait_to_its_caller(admin, provider):
    in_turn(pool := provider(), drops(), fails(500, "Oops"), says("Hi"), *[fails(502, "Oops")] * 3)
    assert v1(admin, pool.id).status_code == 200
    assert (refusal(v1(admin, pool.id)), len(pool.used)) == ((502, "provider_error"), 6)
    in_turn(pool, fails(429, "Slow down", {"Retry-After": "20"}))
    assert (v1(admin, pool.id).headers["retry-after"], len(pool.used)) == ("20", 7)


@pytest.mark.parametrize("status", [400, 401, 402, 403, 404])
def test_a_lasting_failure_is_not_retried(admin, provider, status):
    in_turn(pool := provider(), fails(status, "No"))
    assert (ok(send(admin, pool.id))["status"], pool.used) == ("failed", [0])


def test_a_thousand_turns_finish_while_one_route_is_healthy(patient, admin):
    chance = random.Random(5)
    failures = [
        *(drops(), fails(500, "Oops"), fails(503, "Overloaded"), fails(529, "overloaded_error")),
        *(fails(429, "Slow down"), fails(429, "Slow down", {"Retry-After": "1"}), fails(402, "No credit")),
    ]

    def behave(is_last_provider):
        def reply(key, request):
            if (is_last_provider and key == 2) or chance.random() < 0.3:
                return says(re.search(r"Q\d+", str(request["messages"]))[0])
            return fails(401, "Revoked") if chance.random() < 0.002 else chance.choice(failures)

        return reply

    with closing(Accounts(3).start()) as first, closing(Accounts(3).start()) as second:
        first.behave, second.behave = behave(False), behave(True)
        first.add_to(admin)
        second.add_to(admin, kind="anthropic")
        chain = (
            "from tests.chat.routing.support import Fallback, row_of;"
            f"Fallback.objects.create(model=row_of('{first.id}'), substitute=row_of('{second.id}'))"
        )
        patient.run("shell", "-c", chain)
        ok(admin.patch(first.path, json={"allowed_models": "*"}))
        with ThreadPoolExecutor(20) as threads:
            answers = list(threads.map(lambda number: ok(send(admin, first.id, f"Q{number}")), range(1000)))

    assert [(each["status"], each["content"]) for each in answers] == [
        ("complete", f"Q{number}") for number in range(1000)
    ]
    assert {each["model"] for each in answers} == {first.id, second.id}
    assert set(first.used) == set(second.used) == {0, 1, 2}
