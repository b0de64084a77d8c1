"""Budgets, and the usage that they count."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta

import pytest
from django.utils import timezone

from chat.models import Budget, Hold, Tally, UsageRecord
from tests.chat.routing.support import HELLO, correct, fall_back, send, v1
from tests.support.client import LOOPBACK, Client, ok, refusal, signed_in
from tests.support.model import Gate, calls, fails, raw, says
from tests.support.server import eventually

SPENT = (402, "budget_exceeded")
# What the scripted model reports for every answer, and its cost at the price below.
TOKENS, DOLLARS = 15, 0.02


@pytest.fixture
def priced(admin, provider):
    pool = provider()
    correct(admin, pool.id, input_price=1000, output_price=2000)
    return pool


@pytest.fixture
def budget(admin):
    made = []

    def create(limit, unit="tokens", **fields):
        made.append(ok(admin.post("admin/budgets", json={"limit": limit, "unit": unit, **fields}))["id"])
        return f"admin/budgets/{made[-1]}"

    yield create
    for each in made:
        admin.delete(f"admin/budgets/{each}")


def settled(user):
    """What the user's budgets have spent, once no request holds any of them."""
    eventually(lambda: not Hold.objects.exists())
    return [each["spent"] for each in ok(user.get("budgets"))["results"]]


def test_a_budget_counts_its_whole_period_and_holds_at_every_door(user, stranger, admin, priced, budget):
    ok(v1(user, priced.id))
    eventually(UsageRecord.objects.filter(user=user.id).exists)
    UsageRecord.objects.create(
        user_id=user.id, model="old", cost=9, created_at=timezone.now() - timedelta(40)
    )
    path = budget(0.05, "money", user=user.id)
    assert [ok(send(user, priced.id))["status"] for _ in range(2)] == ["complete"] * 2
    assert settled(user) == [pytest.approx(3 * DOLLARS)]

    error = ok(send(user, priced.id))["error"]
    assert error["code"] == "budget_exceeded"
    assert "monthly budget of $0.05 for your account" in error["message"]
    assert refusal(v1(user, priced.id)) == refusal(v1(user, priced.id, stream=True)) == SPENT
    assert len(priced.requests) == 3
    # Nobody else is held to it, and it is no bar to a model that costs nothing.
    assert v1(stranger, priced.id).is_success
    assert v1(user, LOOPBACK).is_success

    ok(admin.patch(path, json={"limit": 1}))
    assert v1(user, priced.id).is_success


@pytest.mark.parametrize(("unit", "each"), [("tokens", TOKENS), ("money", DOLLARS)])
@pytest.mark.parametrize("max_tokens", [None, 5])
def test_racing_requests_overshoot_by_at_most_one_answer(user, priced, budget, unit, each, max_tokens):
    priced.replies = {0: says("Slow", "ly", gap=0.02)}
    # Room for many at once, were they all as short as they turn out to be.
    budget(round(each * 10.5, 4), unit, user=user.id)
    with ThreadPoolExecutor(50) as threads:
        responses = list(threads.map(lambda _: v1(user, priced.id, max_tokens=max_tokens), range(50)))
    assert sorted(response.status_code for response in responses) == [200] * 11 + [402] * 39
    assert settled(user) == [pytest.approx(11 * each)]


def test_requests_run_together_while_the_budget_has_room_for_their_worst(user, priced, budget):
    budget(1_000_000, user=user.id)
    priced.replies = {0: [gate := Gate(), says("Hi")]}
    with ThreadPoolExecutor(10) as threads:
        responses = threads.map(lambda _: v1(user, priced.id), range(10))
        priced.request(10)
        gate.open()
        assert all(response.is_success for response in responses)


def test_the_hold_covers_all_that_a_request_can_cost(user, priced, budget):
    budget(10**12, user=user.id)
    long = "x" * 100_000
    schema = {"properties": {long: {}}}
    cases = [
        ({"max_tokens": 1, "max_completion_tokens": 100_000.0}, 100_000),
        ({"max_tokens": -1, "max_completion_tokens": 1}, 32_000),
        ({"max_tokens": None, "max_output_tokens": 1}, 32_000),
        ({"max_tokens": 10_000, "n": "10"}, 100_000),
        ({"max_tokens": 10**18, "n": 10**18}, 10**9),
        ({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}, 100_000),
        ({"documents": [{"type": "image", "description": long}]}, 100_000),
        ({"messages": [{"role": "user", "type": "image", "content": long}]}, 100_000),
        ({"plugins": [{"id": "web"}]}, 1_000_000),
    ]
    for number, (fields, least) in enumerate(cases, 1):
        priced.replies = {0: [gate := Gate(), says("Hi")]}
        with ThreadPoolExecutor(1) as threads:
            response = threads.submit(v1, user, priced.id, **{"max_tokens": 1, **fields})
            try:
                priced.request(number)
                hold = Hold.objects.get(tally__budget__user=user.id)
            finally:
                gate.open()
        assert (hold.amount + hold.advance >= least, response.result().status_code) == (True, 200), number
        settled(user)


def test_a_dearer_rate_is_no_way_round_a_budget_in_money(user, stranger, priced, budget):
    budget(100, "money", user=user.id)
    for fields in ({"service_tier": "priority"}, {"web_search_options": {}}, {"models": ["scripted"]}):
        assert refusal(v1(user, priced.id, **fields)) == (403, "parameter_unpriced")
        assert v1(stranger, priced.id, **fields).is_success
    assert v1(user, priced.id, service_tier="auto").is_success


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_what_a_client_got_counts_though_the_providers_own_count_never_came(user, provider, budget, kind):
    budget(1_000_000, user=user.id)
    pool, long = provider(kind=kind), "y" * 4000
    second_choice = [{"choices": [{"index": 1, "delta": {"content": long}}]}]
    arguments = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "name": "say"}},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "input_json_delta", "partial_json": long},
        },
    ]
    route, frames = ("chat/completions", second_choice) if kind == "openai" else ("messages", arguments)
    pool.replies = {0: raw(*frames)}
    body = {"model": pool.id, "messages": HELLO, "max_tokens": 2000, "stream": True}
    assert long in user.post(f"{user.url}/v1/{route}", json=body).text
    assert settled(user)[0] >= 1000


def test_a_group_shares_its_budget_unless_it_is_for_each_person(new_user, group, priced, budget):
    ada, ben, cy, di = (new_user() for _ in range(4))
    budget(TOKENS, group=group(ada, ben).pk, period="day")
    budget(TOKENS, group=group(cy, di).pk, is_per_person=True)
    assert [v1(each, priced.id).status_code for each in (ada, ben, cy, di, di)] == [200, 402, 200, 200, 402]


def test_a_tokens_budget_leaves_its_user_and_other_tokens_alone(user, priced, budget):
    token = ok(user.post("tokens", json={"name": "=cmd|' /C calc'!A0"}))
    budget(1, token=token["id"])
    with closing(Client(user.url, token["token"])) as program:
        assert [v1(each, priced.id).status_code for each in (program, program, user)] == [200, 402, 200]
        assert refusal(program.post("tokens", json={"name": "Uncapped"})) == (403, "forbidden")
    assert settled(user) == [TOKENS]
    eventually(lambda: ok(user.get("usage"))["total"]["requests"] == 2)
    rows = list(csv.DictReader(io.StringIO(user.get("usage.csv").content.decode("utf-8-sig"))))
    assert {(row["token"], float(row["cost"]), row["input_tokens"]) for row in rows} == {
        ("'=cmd|' /C calc'!A0", DOLLARS, "10"),
        ("Tests", DOLLARS, "10"),
    }


def test_every_round_of_a_turn_is_checked(user, priced, budget):
    budget(2 * TOKENS, user=user.id)
    priced.behave = lambda *_: calls("unknown")
    answer = ok(send(user, priced.id))
    assert (answer["error"]["code"], len(priced.requests)) == ("budget_exceeded", 2)


def test_stopped_and_failed_turns_count_but_a_refusal_does_not(user, priced, budget):
    budget(1_000_000, user=user.id)
    priced.replies = {0: fails(503, "Overloaded")}
    ok(send(user, priced.id, "x" * 4000))
    assert settled(user) == [0]

    priced.replies = {0: [says("y" * 400), fails(500, "Oops")]}
    ok(send(user, priced.id, "x" * 4000))
    (failed,) = settled(user)
    # With the tools on offer, which are a few hundred more.
    assert 1100 <= failed < 2500

    priced.replies = {0: [says("y" * 400), Gate()]}
    socket = user.socket()
    answer = socket.ask("x" * 4000, priced.id)
    socket.expect("chat.message.delta")
    ok(user.post(f"messages/{answer['id']}/stop"))
    assert settled(user) == [2 * failed]
    total = ok(user.get("usage"))["total"]
    assert (total["requests"], total["estimated"], total["output_tokens"]) == (3, 2, 200)
    assert total["cost"] > 2


def test_a_fallback_is_reserved_and_settled_at_its_own_price(user, admin, provider, priced, budget):
    dear = provider()
    dear.replies = {0: fails(503, "Overloaded")}
    correct(admin, dear.id, input_price=900_000, output_price=900_000)
    fall_back(admin, dear.id, priced.id)
    budget(100, "money", user=user.id)
    ok(v1(user, dear.id))
    assert settled(user) == [pytest.approx(DOLLARS)]
    assert [record.model for record in UsageRecord.objects.filter(user=user.id)] == [priced.id]


def test_a_model_without_a_price_is_no_way_round_a_budget_in_money(user, admin, provider, budget):
    unknown, local = provider(), provider(preset="vllm")
    budget(1, "money", user=user.id)
    assert refusal(v1(user, unknown.id)) == (403, "model_unpriced")
    assert v1(user, local.id).is_success
    correct(admin, unknown.id, input_price=0, output_price=0)
    assert v1(user, unknown.id).is_success


def test_what_a_dead_process_held_comes_free_and_a_new_period_starts_afresh(user, priced, budget):
    budget(2 * TOKENS, user=user.id, period="day")
    ok(v1(user, priced.id))
    settled(user)
    tally = Tally.objects.get(budget__user=user.id)
    lapses = timezone.now() + timedelta(seconds=0.5)
    tally.holds.create(request=user.id, amount=10**6, advance=0, expires_at=lapses)
    ok(v1(user, priced.id))
    assert timezone.now() > lapses
    assert refusal(v1(user, priced.id)) == SPENT
    Hold.objects.filter(request=user.id).delete()

    Tally.objects.filter(pk=tally.pk).update(first_day=tally.first_day - timedelta(1))
    UsageRecord.objects.filter(user=user.id).update(created_at=timezone.now() - timedelta(1))
    assert v1(user, priced.id).is_success


@pytest.mark.parametrize(
    ("day", "period"),
    [("2027-01-31", ("2027-01-01", "2027-02-01")), ("2028-12-01", ("2028-12-01", "2029-01-01"))],
)
def test_a_month_is_a_calendar_month(day, period):
    assert tuple(map(str, Budget(period="month").period_of(date.fromisoformat(day)))) == period


def test_usage_is_ones_own_unless_one_is_an_admin(user, stranger, admin, priced):
    ok(v1(user, priced.id))
    report = eventually(lambda: (found := ok(user.get("usage")))["models"] and found)
    assert (len(report["days"]), report["days"][-1]["cost"]) == (30, DOLLARS)
    assert [each["name"] for each in (*report["models"], *report["users"])] == [priced.id, user.username]
    assert ok(stranger.get("usage"))["total"]["requests"] == 0
    assert user.username not in stranger.get("usage.csv").text
    assert user.username in admin.get("admin/usage.csv", headers={"Accept": "text/csv"}).text
    assert user.username in [each["name"] for each in ok(admin.get("admin/usage"))["users"]]
    for path in ("admin/usage", "admin/usage.csv", "admin/budgets"):
        assert refusal(user.get(path)) == (403, "forbidden")
    for query in ({"first": "soon"}, {"first": "2001-01-01"}, {"last": "9999-12-31"}, {"last": "0001-01-01"}):
        assert refusal(user.get("usage", params=query)) == (400, "invalid_request")


def test_a_budget_is_made_in_the_django_admin(server, user, admin, group, priced):
    with closing(signed_in(server.url, admin.username, admin.password)) as browser:
        browser.headers["X-CSRFToken"] = browser.cookies["switchboard_csrf"]
        form = {"user": user.id, "limit": "10", "unit": "tokens", "period": "day"}
        assert (
            "only one of them"
            in browser.post("/admin/chat/budget/add/", data={**form, "group": group().pk}).text
        )
        assert browser.post("/admin/chat/budget/add/", data=form).is_redirect
        assert [v1(user, priced.id).status_code for _ in range(2)] == [200, 402]
        assert "15 tokens" in browser.get("/admin/chat/budget/").text
        page = f"/admin/chat/budget/{Budget.objects.get(user=user.id).pk}/delete/"
        assert browser.post(page, data={"post": "yes"}).is_redirect
        assert v1(user, priced.id).is_success
