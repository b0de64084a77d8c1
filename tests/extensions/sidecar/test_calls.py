import json

import psutil
import pytest

from tests.extensions.sidecar.support import ACT, echo, faults_of, pid_once_started, result_of, use
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import says
from tests.support.server import eventually
from tests.support.service import Service

SEND = "chat.message.send"
GUARD = {"permissions": [f"events:{SEND}"], "hooks": {SEND: {"async": False}}}


def test_a_call_carries_the_acting_users_own_settings_and_secrets(user, stranger, model, puppet):
    extension_id = puppet(settings={"city": {"type": "string", "default": "Oslo"}, "key": {"type": "secret"}})
    ok(
        user.post(
            f"extensions/{extension_id}/settings", json={"settings": {"city": "Lima", "key": "k-123456"}}
        )
    )

    mine, theirs = echo(user, model), echo(stranger, model)

    assert (mine["user"], mine["settings"], mine["secrets"]) == (
        {"id": user.id},
        {"city": "Lima"},
        {"key": "k-123456"},
    )
    assert (theirs["settings"], theirs["secrets"]) == ({"city": "Oslo"}, {"key": None})
    assert (mine["extension"], mine["tool"]) == (extension_id, "act")
    assert ok(user.get(f"{mine['server']}/api/v1/me"))["id"] == user.id


def test_a_tool_that_is_not_read_only_asks_first(user, model, puppet):
    puppet(tools=[ACT | {"read_only": False}])

    call = use(user, model, "act", do="nothing")

    assert (call["was_asked"], call["result"], call["location"]) == (True, "done", "sidecar")


def test_only_web_addresses_become_sources(user, model, puppet):
    puppet()
    good = [{"title": "A\n page", "url": "https://example.org/a?b=c"}, {"url": "HTTP://example.org"}]
    bad = ["javascript:alert(1)", " javascript://example.org/%0aalert(1)", "//example.org", "http://[", 7]
    body = {"result": "Found.", "sources": [*good, *({"title": "Bad", "url": url} for url in bad), None]}

    call = use(user, model, "act", do="answer", body=json.dumps(body))

    assert call["sources"] == [
        {"title": "A page", "url": "https://example.org/a?b=c"},
        {"title": "example.org", "url": "HTTP://example.org"},
    ]


def test_a_tools_own_error_reaches_the_model_and_is_no_fault(user, model, puppet):
    extension_id = puppet()

    call = use(user, model, "act", do="answer", body='{"error": "No such city."}')

    assert (call["is_error"], model.requests[-1]["messages"][-1]["content"][-13:]) == (True, "No such city.")
    assert faults_of(extension_id) == []


def test_a_user_learns_nothing_of_an_admins_secret_by_guessing_at_it(admin, user, model, puppet):
    extension_id = puppet(settings={"ours": {"type": "secret", "scope": "admin"}, "mine": {"type": "secret"}})
    changes = {"is_for_everyone": True, "settings": {"ours": "k-123456"}}
    ok(admin.put(f"admin/extensions/{extension_id}", json=changes))
    ok(user.post(f"extensions/{extension_id}/settings", json={"settings": {"mine": "Refused key k-1"}}))

    call = use(user, model, "act", do="answer", body='{"error": "Refused key k-123456"}')

    assert call["result"] == "Refused key [secret]"


def test_each_misbehaviour_is_a_tool_error_and_a_fault(server, user, model, puppet):
    extension_id = puppet(tools=[ACT | {"timeout": 3}])
    pid = pid_once_started(user, model)
    memory_before = psutil.Process(server.process.pid).memory_info().rss
    cases = [
        ({"do": "answer", "body": "<html>"}, "not valid JSON"),
        ({"do": "answer", "body": "[" * 200_000}, "nested more than"),
        ({"do": "answer", "body": "[1]"}, "must be an object"),
        ({"do": "answer", "body": ""}, '"result" or "error"'),
        ({"do": "answer", "body": '{"error": "Disk full."}', "status": 500}, "status 500: Disk full."),
        ({"do": "babble"}, "not HTTP"),
        ({"do": "flood"}, "larger than 4 MiB"),
        ({"do": "hang"}, " 3 s"),
    ]

    for args, cause in cases:
        call = use(user, model, "act", **args)
        assert (call["is_error"], cause in call["result"]) == (True, True), call["result"]
        # The admin is not shown what the call's arguments said.
        told = cause.replace("Disk full", "… …")
        eventually(lambda told=told: any(told in fault for fault in faults_of(extension_id)))

    assert psutil.Process(server.process.pid).memory_info().rss - memory_before < 100 << 20
    assert echo(user, model)["pid"] == pid


def test_a_redirect_is_not_followed(user, model, puppet):
    puppet()
    with Service() as elsewhere:
        call = use(user, model, "act", do="answer", body="", status=307, headers={"Location": elsewhere.url})

    assert ("status 307" in call["result"], elsewhere.requests) == (True, [])


def test_a_long_result_is_cut_visibly(user, model, puppet):
    puppet()

    call = use(user, model, "act", do="answer", body=json.dumps({"result": "x" * 300_000}))

    assert call["result"].endswith("[Cut: 200,000 more characters were left out.]")


def test_a_hook_changes_a_message(user, model, puppet):
    puppet(**GUARD)
    model.script(says("Hello."))

    user.ask(user.new_chat(), 'answer {"changes": {"content": "Changed"}}', model=model.id)

    assert model.request(1)["messages"][-1]["content"] == "Changed"


@pytest.mark.parametrize(
    ("verdict", "code"),
    [('{"reject": "Not today."}', "rejected"), ('{"reject": true}', "hook_failed"), ("ok", "hook_failed")],
)
def test_a_guard_that_rejects_or_cannot_be_understood_blocks_the_message(user, puppet, verdict, code):
    puppet(**GUARD)

    body = {"content": f"answer {verdict}", "model": LOOPBACK}
    response = user.post(f"conversations/{user.new_chat()}/messages", json=body)

    assert refusal(response)[1] == code


def test_a_hook_is_told_the_event_and_the_user(user, model, puppet):
    puppet(**GUARD)

    heard = result_of(use(user, model, "act", do="echo"))["heard"][0]

    assert (heard["event"], heard["fields"]["content"], heard["user"]) == (SEND, "Go", {"id": user.id})
