"""Command Code, against a stand-in. test_conformance.py has what it shares with every provider."""

import json
import time
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from hypothesis import given, strategies

from chat.models import Provider
from chat.providers.commandcode import tables
from chat.providers.commandcode.generate import Lines
from tests.extensions.sidecar.support import use, web_search_on
from tests.support.client import ok, refusal, signed_in
from tests.support.commandcode import Account, CommandCode
from tests.support.model import raw, says
from tests.support.server import eventually

FREE, GO, GOAT = "poolside/laguna-s-2.1-free", "MiniMaxAI/MiniMax-M3", "xai/grok-4.7"
PRO, MAX, UNKNOWN = "claude-sonnet-5", "gpt-6-astra", "brand/new"
SECOND_KEY = "user_second-account-key"


@pytest.fixture
def vendor(admin):
    stand_in = CommandCode().start()
    stand_in.models = [
        {"id": UNKNOWN, "supported_endpoints": ["/responses"]},
        MAX,
        PRO,
        GOAT,
        {"id": GO, "context_length": 200_000},
        FREE,
    ]
    stand_in.name = f"test-{uuid.uuid4().hex[:8]}"
    stand_in.accounts[SECOND_KEY] = stand_in.second = Account("second")
    stand_in.first = stand_in.accounts[stand_in.key]
    yield stand_in
    Provider.objects.filter(name=stand_in.name).delete()
    stand_in.close()


def connect(admin, vendor, *, both=False, **form):
    address = f"{vendor.anthropic_url}/provider/v1/"
    form = {"name": vendor.name, "kind": "commandcode", "base_url": address, "api_key": vendor.key, **form}
    path = f"admin/providers/{ok(admin.post('admin/providers', json=form))['id']}"
    if both:
        ok(admin.post(f"{path}/keys", json={"api_key": SECOND_KEY}))
    return path


def listed(user, vendor):
    models = ok(user.get("models"))["results"]
    return {each["id"].partition("/")[2]: each for each in models if each["provider"] == vendor.name}


def ask(user, vendor, model=GO):
    return user.ask(user.new_chat(), "Hi", f"{vendor.name}/{model}")


def test_the_list_is_ordered_priced_and_fitted_to_the_best_plan(admin, user, vendor):
    vendor.first.plan = "Individual_GOAT_monthly"
    path = connect(admin, vendor)
    eventually(lambda: list(listed(user, vendor)) == [FREE, GO, GOAT, UNKNOWN])
    models = listed(user, vendor)
    assert [models[name]["notes"] for name in models] == [
        ["Free", "Go plan"],
        ["Go plan", "50% off"],
        ["GOAT plan"],
        [],
    ]
    known = {"vision": True, "context_window": 200_000, "pricing": {"input": 0.3, "output": 1.2}}
    assert known.items() <= models[GO]["capabilities"].items()

    vendor.script(says("Asked by name."), says("Hi"))
    assert ask(user, vendor, PRO)["usage"]["cost"] == pytest.approx((10 * 2 + 5 * 10) / 1e6)
    assert ask(user, vendor, UNKNOWN)["content"] == "Hi"
    assert [path for path, _ in vendor.posts] == ["/provider/v1/messages", "/provider/v1/responses"]

    ok(admin.patch(path, json={"options": {"all_models": True}}))
    assert list(listed(user, vendor)) == [FREE, GO, GOAT, PRO, MAX, UNKNOWN]
    ok(admin.patch(path, json={"options": {}}))
    vendor.second.plan = "teams-pro"
    ok(admin.post(f"{path}/keys", json={"api_key": SECOND_KEY}))
    eventually(lambda: list(listed(user, vendor)) == [FREE, GO, GOAT, PRO, UNKNOWN])


def test_the_plan_filter_fails_open(vendor):
    from chat.providers import http
    from chat.providers.commandcode.accounts import highest_rank
    from chat.providers.presets import PRESETS
    from chat.providers.upstream import Upstream
    from tests.support.loop import run

    async def rank(**account):
        vendor.accounts[vendor.key] = Account(**{"plan": "individual-go", **account})
        where = {"base_url": vendor.anthropic_url, "preset": PRESETS["commandcode"]}
        try:
            return await highest_rank(Upstream(name="cc", kind="commandcode", key=vendor.key, **where))
        finally:
            await http.close_session()

    assert run(rank()) == 0
    assert [run(rank(**each)) for each in ({"purchased": 0.5}, {"plan": "new"}, {"status": "canceled"})] == [
        None
    ] * 3
    vendor.billing_is_down = True
    assert run(rank()) is None


@pytest.mark.parametrize(
    ("model", "moment", "price"),
    [
        ("deepseek/deepseek-v4.1-flash", "2027-01-04 01:00", "0.3"),
        ("deepseek/deepseek-v4.1-flash", "2027-01-04 04:00", "0.15"),
        ("deepseek/deepseek-v4.1-flash", "2027-01-08 09:59", "0.3"),
        ("deepseek/deepseek-v4.1-flash", "2027-01-09 09:59", "0.15"),
        ("deepseek/deepseek-v4-flash-fast", "2027-01-04 01:00", "0.28"),
        (GOAT, "2026-09-27 23:59", "1.2"),
        (GOAT, "2026-09-28 00:00", "2"),
    ],
)
def test_prices_follow_the_hour_and_the_end_of_a_deal(model, moment, price):
    assert tables.rates_of(model, datetime.fromisoformat(moment).replace(tzinfo=UTC)).input == Decimal(price)


@pytest.mark.parametrize("second_has_room", [True, False])
def test_keys_rest_until_their_window_ends_or_is_seen_to_have_room(admin, user, vendor, second_has_room):
    connect(admin, vendor, both=True)
    end = int(time.time()) + 3600
    limit = {"code": "RATE_LIMITED", "message": "Later", "rateLimit": {"window": "fiveHour", "reset": end}}
    for account in (vendor.first, vendor.second):
        account.refusal = (429, {"error": limit})
        account.five_hours = {"exceeded": True, "resetAt": (end - 600) * 1000}
    assert f"{datetime.fromtimestamp(end, UTC):%H:%M}" in ask(user, vendor)["error"]["message"]

    vendor.script(says("Back."))
    if second_has_room:
        vendor.second.refusal, vendor.second.five_hours = None, {"exceeded": False}
    answer = ask(user, vendor, PRO)
    assert [name for _, name in vendor.posts] == ["tester", "second", *["second"] * second_has_room]
    if second_has_room:
        assert answer["content"] == "Back."
    else:
        assert f"{datetime.fromtimestamp(end - 600, UTC):%H:%M}" in answer["error"]["message"]


def test_a_plans_refusals_are_clear_and_never_lead_to_the_private_route(admin, user, vendor):
    connect(admin, vendor)
    for body, code in [
        ({"error": {"code": "upgrade_required", "message": "Upgrade"}}, "provider_upgrade_required"),
        ({"code": "upgrade_required", "error": "Upgrade"}, "provider_upgrade_required"),
        ({"error": {"code": "MODEL_NOT_IN_PLAN", "message": "No"}}, "model_not_in_plan"),
    ]:
        vendor.first.refusal = (403, body)
        assert [ask(user, vendor, model)["error"]["code"] for model in (GO, PRO)] == [code, code]
    assert {path for path, _ in vendor.posts} == {"/provider/v1/chat/completions", "/provider/v1/messages"}


def test_the_private_route_does_not_pose_and_its_refusal_is_final(admin, user, vendor):
    connect(admin, vendor, both=True, options={"private_route": True})
    lines = [
        b'data: {"type":"text-delta","text":"Hi"}\r\n\r\n{"type":"novelty"}\n',
        b'{"type":"tool-call","toolName":"theirs","providerExecuted":true}\n',
        b'{"type":"finish","finishReason":"length"}',
    ]
    vendor.script(raw(*lines), raw(lines[0]))
    answer = ask(user, vendor)
    assert (answer["content"], answer["finish_reason"], len(answer["parts"])) == ("Hi", "length", 1)
    assert vendor.headers[0]["User-Agent"] == "chat-switchboard"
    assert not [name for name in vendor.headers[0] if name.lower().startswith("x-")]
    assert ask(user, vendor)["error"]["code"] == "provider_incomplete"

    for status, said in [(400, "Proxy use detected"), (403, "Go away")]:
        vendor.first.refusal, vendor.posts = (status, {"error": {"message": said}}), []
        error = ask(user, vendor)["error"]
        assert (error["code"], said in error["message"]) == ("provider_route_refused", True)
        assert vendor.posts == [("/alpha/generate", "tester")]


@given(strategies.lists(strategies.text()), strategies.lists(strategies.integers(0, 300)))
def test_lines_may_be_cut_anywhere(texts, cuts):
    lines = [json.dumps({"text": text}, ensure_ascii=False).encode() for text in texts]
    stream, edges, splitter = b"\n".join(lines), sorted(cuts), Lines()
    pieces = [stream[start:end] for start, end in zip([0, *edges], [*edges, None], strict=True)]
    assert [line for piece in pieces for line in splitter.feed(piece)] + splitter.close() == lines


@pytest.mark.bundled
def test_usage_is_for_admins_and_a_providers_only_user(server, admin, user, stranger, vendor):
    def has_command(who):
        return '"commandcode"' in who.get("extensions").text

    assert not has_command(admin)
    provider_id = connect(admin, vendor, both=True, sole_user=user.username).rpartition("/")[2]
    del vendor.accounts[SECOND_KEY]
    assert [has_command(who) for who in (admin, user, stranger)] == [True, True, False]
    assert ok(stranger.get("provider-accounts"))["results"] == []
    assert refusal(stranger.get(f"provider-accounts/{provider_id}")) == (404, "not_found")
    first, second = ok(report := user.get(f"provider-accounts/{provider_id}"))["results"]
    assert {"plan": "Max", "credits_left": 7.25, "requests": 12, "output_tokens": None}.items() <= first[
        "usage"
    ].items()
    assert second["error"]["code"] == "provider_auth"

    browser = signed_in(server.url, admin.username, admin.password)
    page = browser.get(f"/admin/chat/provider/{provider_id}/usage/").text
    form = browser.get(f"/admin/chat/provider/{provider_id}/change/").text
    browser.close()
    assert "7.25 of 150" in page
    assert ("reported to ban" in form, "Folder for" in form, "/usage/" in form) == (True, False, True)
    assert not [key for key in (vendor.key, SECOND_KEY) if key in report.text + page + form + server.log]


def test_the_admins_form_sets_and_clears_options(server, admin, vendor):
    browser = signed_in(server.url, admin.username, admin.password)

    def save(path, **fields):
        form = {
            "name": vendor.name,
            "preset": "commandcode",
            "base_url": vendor.anthropic_url,
            "is_enabled": "on",
        }
        form |= {"keys-TOTAL_FORMS": 0, "keys-INITIAL_FORMS": 0}
        token = {"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
        return browser.post(f"/admin/chat/provider/{path}/", data=form | token | fields)

    assert "has no option “folder”" in save("add", api_key=vendor.key, folder="/srv").text
    save("add", api_key=vendor.key, private_route="on")
    provider = Provider.objects.get(name=vendor.name)
    assert provider.options == {"private_route": True}
    vendor.close()
    save(f"{provider.pk}/change", kind="commandcode")
    browser.close()
    assert Provider.objects.get(name=vendor.name).options == {}


def test_sign_in_takes_a_key_only_with_its_state(admin, user, vendor):
    form = {"name": vendor.name, "preset": "commandcode", "base_url": vendor.anthropic_url}
    assert refusal(user.post("admin/provider-sign-ins", json=form)) == (403, "forbidden")

    def sign_in(form, vendors_page):
        with admin.stream("POST", "admin/provider-sign-ins", json=form) as response:
            news = (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))
            query = parse_qs(urlsplit(next(news)["url"]).query)
            with httpx2.Client(trust_env=False) as browser:
                vendors_page(browser, query["callback"][0], query["state"][0])
            return next(news)

    def with_json(browser, callback, state):
        asking = {"Origin": "https://commandcode.ai", "Access-Control-Request-Private-Network": "true"}
        assert (
            browser.options(callback, headers=asking).headers["Access-Control-Allow-Private-Network"]
            == "true"
        )
        other = browser.options(callback, headers={**asking, "Origin": "https://example.com"})
        assert "Access-Control-Allow-Origin" not in other.headers
        wrong = [
            {"apiKey": SECOND_KEY, "state": "é"},
            {"error": "access_denied"},
            {"state": state},
            [1],
            {"a": "x" * 10_001},
        ]
        assert [browser.post(callback, json=body).status_code for body in wrong] == [403, 403, 400, 400, 413]
        assert browser.post(callback, json={"apiKey": vendor.key, "state": state}).json() == {"success": True}

    def with_form(**fields):
        return lambda browser, callback, state: browser.post(callback, data={**fields, "state": state})

    added = sign_in(form, with_json)
    assert list(added) == ["provider_id"]
    assert "turned down: access_denied" in sign_in(added, with_form(error="access_denied"))["message"]
    assert sign_in(added, with_form(apiKey="user_not-a-real-key"))["code"] == "provider_auth"
    assert sign_in(added, with_form(apiKey=SECOND_KEY)) == added
    assert Provider.objects.get(name=vendor.name).keys.count() == 2


def test_the_machines_key_is_imported_only_on_request(server, vendor, tmp_path):
    def add(*arguments, address=vendor.anthropic_url):
        command = ["add_provider", vendor.name, "--kind", "commandcode", "--base-url", address, *arguments]
        return server.run(*command, check=False, HOME=str(tmp_path), COMMANDCODE_API_KEY="")

    (tmp_path / ".commandcode").mkdir()
    (tmp_path / ".commandcode/auth.json").write_text(json.dumps({"apiKey": vendor.key}))
    assert "needs an API key" in add().stderr
    assert "not sent to another server" in add("--import-key", address="https://other.invalid").stderr
    done = add("--import-key", "--option", "private_route=true")
    assert (f"{vendor.name}/{GO}" in done.stdout, "reported to ban" in done.stderr) == (True, True)


@pytest.mark.bundled
def test_web_search_goes_through_the_pool(admin, user, stranger, model, vendor):
    connect(admin, vendor, both=True, sole_user=user.username)
    vendor.first.refusal = (429, {"error": {"message": "Later"}})
    vendor.first.five_hours = {"exceeded": True}
    with web_search_on(admin) as configure:
        configure(service="Command Code")
        call = use(user, model, "web_search", query="otters", count=20)
        assert call["sources"] == [{"title": "All about otters", "url": "https://example.com/found"}]
        assert "no provider that searches" in use(stranger, model, "web_search", query="otters")["result"]
    assert vendor.posts == [("/alpha/web-search", "tester"), ("/alpha/web-search", "second")]
    assert refusal(user.post("web-searches", json={"query": "otters"})) == (403, "forbidden")
