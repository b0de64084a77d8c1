"""A server that has run for a year: 500 users, and 100,000 rows each of usage and of the audit."""

import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx2

from tests.benchmarks.wide.seeding import ago, fill, id_of, key
from tests.support.client import Client, ok
from tests.support.databases import SQLITE
from tests.support.server import Server

MODEL = "bench/text-1-0"
AUDIT = "/admin/tools/call/"


def seed(users, rows):
    """Use has grown, so half is from the last 30 days. Half is one program's, and the rest is spread."""
    fill("accounts.User", users, id=key(4), username="'person' || n", email="n || '@example.org'")
    age = f"(1 - n / {rows}.0)"
    when = ago(f"iif({age} < 0.5, {age} * 60, {age} * 670 - 305)")
    who = f"iif(n % 2, {id_of('user')}, {key(4, f'(n / 20 * 7919) % {users}')})"
    fill(
        "chat.UsageRecord",
        rows,
        user_id=who,
        model="'bench/model-' || (n / 20 % 7)",
        input_tokens="n % 3000",
        output_tokens="n % 700",
        cost="n % 90 / 10000.0",
        created_at=when,
    )
    fill(
        "tools.Call",
        rows,
        id=key(5),
        user_id=who,
        extension="'extension-' || (n % 12)",
        tool="'tool_' || (n % 60)",
        location="iif(n % 3, 'sidecar', 'browser')",
        status="'done'",
        outcome="iif(n % 50, 'ok', 'error')",
        duration_ms="n % 900",
        created_at=when,
    )


def fetch(client, path, holding):
    assert holding in client.get(path).raise_for_status().text, path


def run(bench):
    users, rows = 500 * bench.scale, 100_000 * bench.scale
    bench.inside(seed, users, rows)
    size = f"{rows:,} rows"
    with httpx2.Client(
        base_url=bench.server.url, cookies=bench.cookies["admin"], timeout=600, trust_env=False
    ) as browser:
        time_usage(bench, partial(bench.time, door="REST", size=size, repeats=3))
        time_audit(browser, partial(bench.time, door="Admin", size=size, repeats=3))
        timed = partial(bench.time, door="Admin", size=f"{users:,} users", repeats=3)
        timed("List users", work=partial(fetch, browser, "/admin/accounts/user/", "person1"))
        timed("Find a user", work=partial(fetch, browser, "/admin/accounts/user/?q=son499", "person499"))
    time_operations(bench, partial(bench.time, door="Command", size=size, repeats=1))


def time_usage(bench, timed):
    year = f"first={datetime.now(UTC).date() - timedelta(365)}"
    timed("Own usage, 30 days", work=partial(fetch, bench.user, "usage", "model-3"))
    timed("Everyone's usage, 30 days", work=partial(fetch, bench.admin, "admin/usage", "person1"))
    timed("Everyone's usage, a year", work=partial(fetch, bench.admin, f"admin/usage?{year}", "person1"))
    timed("Everyone's usage as CSV", work=partial(fetch, bench.admin, "admin/usage.csv", "person1"))
    chat = bench.user.new_chat()

    def turn():
        assert bench.user.ask(chat, "Hello", MODEL)["status"] == "complete"

    def first_turn():
        ok(bench.admin.post("admin/budgets", json={"limit": 10**12, "unit": "tokens"}))
        turn()

    turn()
    timed("Set a budget, and take a turn", work=first_turn, repeats=1)
    timed("A turn under a budget", work=turn)
    timed("List budgets", work=partial(fetch, bench.user, "budgets", "spent"))


def time_audit(browser, timed):
    today = f"created_at__gte={datetime.now(UTC).date() - timedelta(1)} 00:00:00Z"
    timed("List tool calls", work=partial(fetch, browser, AUDIT, "tool_1"))
    timed("Filter tool calls", work=partial(fetch, browser, f"{AUDIT}?outcome__exact=error", "tool_1"))
    timed("Find a user's tool calls", work=partial(fetch, browser, f"{AUDIT}?q=person499", "tool_"))
    timed(
        "Two days' calls as CSV", work=partial(fetch, browser, f"{AUDIT}export?{today}", "tool_"), repeats=1
    )


def time_operations(bench, timed):
    with tempfile.TemporaryDirectory() as folder:
        timed("Back up", work=lambda: bench.server.run("backup", Path(folder, "backup.zip"), timeout=None))
        timed("Doctor", work=lambda: bench.server.run("doctor", timeout=None))
        # On a copy, since the other users must stay connected.
        twin = Server(folder, has_test_defaults=False, SWITCHBOARD_METRICS_TOKEN=bench.user.token)
        (twin.data_dir / "secret_key").write_bytes((bench.server.data_dir / "secret_key").read_bytes())
        with (
            closing(sqlite3.connect(bench.server.data_dir / SQLITE)) as source,
            closing(sqlite3.connect(twin.data_dir / SQLITE)) as copy,
        ):
            source.backup(copy)
        try:
            timed("Start the server", work=twin.start)
            user = Client(twin.url, bench.user.token)
            timed("The first turn after a start", door="REST", work=partial(_first_turn, user))
            timed(
                "/metrics", door="HTTP", work=partial(fetch, user, f"{twin.url}/metrics", "HELP"), repeats=3
            )
        finally:
            twin.stop()


def _first_turn(user):
    chat, started = user.new_chat(), time.perf_counter()
    assert user.ask(chat, "Hello", MODEL)["status"] == "complete"
    return (time.perf_counter() - started) * 1000
