"""Metrics, logs, readiness and retention."""

import json
import logging
from datetime import timedelta

import httpx2
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from chat import retention
from chat.models import Conversation, Retention, UsageRecord
from switchboard.core.logs import JsonFormatter
from tests.chat.test_restarts import user_of
from tests.support.client import ok, refusal
from tests.support.loop import run
from tests.support.model import fails, says
from tests.support.server import eventually


def test_metrics_and_logs_count_what_happened_and_quote_nobody(new_server, model):
    server = new_server(SWITCHBOARD_METRICS_TOKEN="for-prometheus", SWITCHBOARD_LOG_FORMAT="json")
    user = user_of(server, model)
    eventually(lambda: "p/scripted" in user.get("models").text)
    model.script(says("Private answer"), fails(400, "Cannot take: Private question"))
    for _ in range(2):
        user.ask(user.new_chat(), "Private question", "p/scripted")
    user.socket().expect("user.presence")

    assert refusal(user.get(f"{server.url}/metrics")) == (401, "not_authenticated")
    page = httpx2.get(f"{server.url}/metrics", headers={"Authorization": "Bearer for-prometheus"}).text
    samples = {
        (sample.name, sample.labels.get("outcome") or sample.labels.get("direction")): sample.value
        for family in text_string_to_metric_families(page)
        for sample in family.samples
    }
    expected = {
        ("switchboard_model_requests_total", "complete"): 1,
        ("switchboard_model_requests_total", "provider_rejected"): 1,
        ("switchboard_tokens_total", "output"): 5,
        ("switchboard_first_output_seconds_count", None): 1,
        ("switchboard_open_sockets", None): 1,
    }
    assert {key: samples[key] for key in expected} == expected
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    assert [(line["model"], line["outcome"]) for line in lines] == [
        ("p/scripted", "complete"),
        ("p/scripted", "provider_rejected"),
    ]
    assert "Private" not in page + server.log
    assert httpx2.get(f"{server.url}/readyz").json() == {"status": "ok", "database": True, "bus": True}


def test_metrics_are_off_until_they_have_a_token(user):
    assert refusal(user.get(f"{user.url}/metrics", headers={"Authorization": "Bearer"})) == (404, "not_found")


def test_a_json_log_leaves_out_an_exceptions_words():
    try:
        int("Private")
    except ValueError as error:
        record = logging.LogRecord("asyncio", logging.ERROR, "", 0, "Lost: %r", (error,), (None, error, None))
    line = JsonFormatter().format(record)
    assert (json.loads(line)["exception"], "Private" in line) == ("ValueError", False)


def test_a_link_that_lets_someone_in_stays_out_of_the_log(server):
    secret = "aLinksOwnSecret-" * 2
    for path in ("/invitation/", "/password/reset/MTIz/", "/s/"):
        assert httpx2.post(f"{server.url}{path}{secret}").status_code == 403
        eventually(lambda path=path: f"{path}[secret]" in server.log)
    assert secret not in server.log


def test_only_what_has_outlived_its_period_goes(user):
    old, recent = user.new_chat(), user.new_chat()
    answer = user.ask(recent, "Hello")
    then = timezone.now() - timedelta(days=20_000)
    Conversation.objects.filter(pk__in=[old, recent]).update(updated_at=then)
    ok(user.post(f"messages/{answer['id']}/continue", json={}))
    for created_at in (then, timezone.now()):
        UsageRecord.objects.create(user_id=user.id, model="any", created_at=created_at)

    def left():
        run(retention.sweep())
        chats = [user.get(f"conversations/{each}").is_success for each in (old, recent)]
        return chats, UsageRecord.objects.filter(user=user.id, model="any").count()

    assert left() == ([True, True], 2)
    periods = Retention.objects.update_or_create(pk=1, defaults={"chat_days": 19_999, "usage_days": 19_999})[
        0
    ]
    try:
        assert left() == ([False, True], 1)
    finally:
        periods.delete()
