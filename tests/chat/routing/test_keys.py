"""Key pools."""

import io
import re
import time
from contextlib import closing
from datetime import timedelta
from email.utils import formatdate
from zipfile import ZipFile

import pytest
from django.db import connection
from django.utils import timezone

from chat.models import KeyState
from chat.providers import resets
from tests.chat.routing.support import applied, listed, row_of, send, v1
from tests.support.client import ok, refusal, signed_in
from tests.support.model import drops, fails, says
from tests.support.server import eventually


def limited(seconds):
    return fails(429, "Slow down", {"Retry-After": str(seconds)})


def test_a_limited_key_cools_and_a_refused_one_is_disabled(user, admin, provider):
    pool = provider(keys=3)
    pool.replies = {0: limited(600), 1: fails(401, "Revoked")}
    assert [ok(send(user, pool.id))["content"] for _ in range(2)] == ["Hi", "Hi"]
    assert pool.used == [0, 1, 2, 2]
    keys = pool.pool(admin)
    assert [key["state"] and key["state"]["setback"] for key in keys] == ["rate_limited", "refused", None]

    pool.replies = {}
    KeyState.objects.filter(until=keys[0]["state"]["until"]).update(until=timezone.now())
    eventually(lambda: ok(v1(user, pool.id)) and pool.used[-1] == 0)
    assert pool.used.count(1) == 1

    ok(admin.post(f"{pool.path}/keys/{keys[1]['id']}/revive"))
    ok(admin.delete(f"{pool.path}/keys/{keys[0]['id']}"))
    ok(v1(user, pool.id))
    assert pool.used[-1] == 1


@pytest.mark.parametrize(
    ("status", "said", "setback"),
    [
        (400, "Unrecognized request argument supplied: invalid_api_key", None),
        (400, "Invalid schema for function 'check_rate_limit'", None),
        (400, "API key not valid: Extra inputs are not permitted", None),
        (500, "Unsupported param: authentication_error", None),
        (400, "API key not valid. Please pass a valid API key.", "refused"),
        (429, "insufficient_quota", "out_of_credit"),
    ],
)
def test_words_quoted_from_a_request_put_no_key_out_of_use(user, admin, provider, status, said, setback):
    pool = provider()
    pool.replies = {0: fails(status, said)}
    assert v1(user, pool.id).is_error
    (key,) = pool.pool(admin)
    assert (key["state"] and key["state"]["setback"]) == setback


def test_when_all_are_out_it_says_when_the_first_returns(user, provider):
    pool = provider(keys=3)
    pool.replies = {0: limited(7200), 1: limited(600), 2: fails(401, "Revoked")}
    for _ in range(2):
        response = v1(user, pool.id)
        assert refusal(response) == (429, "provider_rate_limited")
        assert 590 <= int(response.headers["retry-after"]) <= 600
        returns = KeyState.objects.filter(model="scripted", until__gt=timezone.now() + timedelta(seconds=590))
        clock = re.search(r"first returns at .*?(\d\d:\d\d)", response.json()["error"]["message"])[1]
        assert clock in [f"{state.until:%H:%M}" for state in returns]
    assert pool.used == [0, 1, 2]


def test_one_models_limit_does_not_close_the_only_key_to_the_others(user, provider):
    pool = provider(models=["free", "paid"])
    pool.behave = lambda _, request: limited(3600) if request["model"] == "free" else says("Hi")
    assert v1(user, pool.id).status_code == 429
    assert v1(user, f"{pool.name}/paid").status_code == 200
    assert v1(user, pool.id).status_code == 429
    assert len(pool.used) == 2


def test_a_refused_key_is_tried_again_much_later_if_there_is_no_other(user, admin, provider):
    pool = provider()
    pool.replies = {0: fails(401, "User not found")}
    assert [refusal(v1(user, pool.id)) for _ in range(2)] == [(502, "provider_auth")] * 2
    assert pool.used == [0]
    pool.replies = {}
    KeyState.objects.filter(pk=KeyState.objects.filter(setback="refused").latest("until").pk).update(
        until=timezone.now()
    )
    applied(admin)
    ok(v1(user, pool.id))
    eventually(lambda: pool.pool(admin)[0]["state"] is None)


def test_a_rule_comes_before_the_pin_and_both_are_only_hints(user, admin, provider):
    pool = provider(keys=3, models=["small", "large[1m]"])
    _, second, third = (f"{pool.path}/keys/{key['id']}" for key in pool.pool(admin))
    ok(admin.patch(third, json={"is_pinned": True}))
    ok(admin.patch(second, json={"is_pinned": True}))
    ok(admin.patch(third, json={"model_patterns": "other, LARGE[1m*"}))
    assert [key["is_pinned"] for key in pool.pool(admin)] == [False, True, False]
    ok(v1(user, pool.id))
    pool.replies = {1: limited(60), 2: limited(60)}
    ok(v1(user, f"{pool.name}/large[1m]"))
    assert pool.used == [1, 2, 1, 0]


def test_keys_can_be_reordered_and_a_wrong_one_is_not_added(user, admin, provider):
    pool = provider(keys=2)
    assert refusal(admin.post(f"{pool.path}/keys", json={"api_key": "sk-wrong"})) == (400, "provider_auth")
    assert refusal(admin.post(f"{pool.path}/keys", json={"api_key": pool.keys[0]})) == (409, "conflict")
    assert refusal(user.post(f"{pool.path}/keys", json={"api_key": "sk-mine"})) == (403, "forbidden")
    ok(admin.patch(f"{pool.path}/keys/{pool.pool(admin)[1]['id']}", json={"position": 0}))
    ok(v1(user, pool.id))
    assert pool.used == [1]


@pytest.mark.parametrize("ending", [drops(), fails(429, "rate_limit"), fails(500, "Oops")])
def test_nothing_is_tried_again_once_output_has_come(user, provider, ending):
    pool = provider(keys=2)
    pool.replies = {0: [says("Half"), ending]}
    answer = ok(send(user, pool.id))
    assert (answer["status"], answer["content"], pool.used) == ("failed", "Half", [0])


def test_a_request_that_is_itself_wrong_is_sent_once(user, provider):
    pool = provider(keys=2)
    pool.replies = {0: fails(400, "Bad schema")}
    assert (refusal(v1(user, pool.id)), pool.used) == ((400, "provider_rejected"), [0])


def test_no_key_comes_out_or_is_stored_in_clear(server, user, admin, provider):
    pool = provider(keys=3)
    pool.behave = lambda number, _: fails((429, 401, 500)[number], f"Bad: {pool.keys[number]}")
    replies = [send(user, pool.id), v1(user, pool.id), v1(user, pool.id, stream=True)]
    assert all("[key]" in reply.text for reply in replies)
    replies += [admin.get(path) for path in ("admin/providers", "models", "admin/usage", "admin/usage.csv")]
    with ZipFile(io.BytesIO(user.get("me/archive").content)) as archive:
        exported = b"".join(map(archive.read, archive.namelist())).decode(errors="replace")
    assert "[key]" in exported
    with closing(signed_in(server.url, admin.username, admin.password)) as browser:
        page = f"/admin/chat/provider/{pool.path.rpartition('/')[2]}"
        replies += [browser.get(path) for path in ("/", f"{page}/change/", f"{page}/delete/")]
        assert "Disabled: the provider refused it" in replies[-2].text
    with connection.cursor() as cursor:
        tables = [cursor.execute(f'SELECT * FROM "{name}"') and cursor.fetchall() for name in _tables()]
    everything = "".join([*(reply.text for reply in replies), exported, server.log, repr(tables)])
    assert pool.name in repr(tables)
    assert not [key for key in pool.keys if key in everything]


def _tables():
    # Extensions' packages are large, and SQLite's search index cannot be read as a table.
    names = connection.introspection.table_names()
    return [name for name in names if not name.startswith("extensions_") and name != "chat_searchterms"]


def test_a_pool_from_the_terminal_needs_one_key_that_works(server, user, admin, provider):
    pool = provider(keys=2, models=["a-1", "a-2", "b"])
    arguments = ["--base-url", pool.url, "--key-env", "OLD", "--key-env", "NEW", "--allow", "a-*"]
    done = server.run("add_provider", f"{pool.name}-2", *arguments, OLD="sk-revoked", NEW=pool.keys[1])
    assert done.stdout.split() == [f"{pool.name}-2/a-1", f"{pool.name}-2/a-2"]
    eventually(lambda: f"{pool.name}-2/a-1" in listed(user))
    answered = v1(user, f"{pool.name}-2/a-1")
    ok(admin.delete(f"admin/providers/{row_of(f'{pool.name}-2/b').provider_id}"))
    assert (answered.status_code, pool.used) == (200, [1])


@pytest.mark.parametrize(
    ("name", "value", "seconds"),
    [
        ("retry-after", lambda: "30", 30),
        ("retry-after", lambda: formatdate(time.time() + 90, usegmt=True), 90),
        ("retry-after", lambda: formatdate(0, usegmt=True), 0),
        ("retry-after", lambda: "999999999", 32 * 86400),
        ("retry-after-ms", lambda: "2500", 2.5),
        ("x-ratelimit-reset", lambda: str(int(time.time() + 60)), 60),
        ("x-ratelimit-reset", lambda: str(int(time.time() + 60) * 1000), 60),
    ],
)
def test_each_spelling_of_a_reset(name, value, seconds):
    wait = resets.from_headers({name: value()}) - timezone.now()
    assert wait.total_seconds() == pytest.approx(seconds, abs=2)


@pytest.mark.parametrize("value", ["", "soon", "-1", "nan", "1e999", "٣"])
def test_a_reset_that_makes_no_sense_is_no_reset(value):
    assert resets.from_headers({"retry-after": value}) is None
