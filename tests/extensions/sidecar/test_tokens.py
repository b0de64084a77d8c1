from uuid import UUID

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from chat.models import UsageRecord
from extensions import governance
from extensions.models import Extension
from extensions.runtimes.sidecar import tokens
from switchboard.accounts.models import User
from switchboard.gate import BUS_ROUTES, OPEN_ROUTES
from tests.extensions.sidecar.support import call_in, echo
from tests.extensions.starlark.scripts import v1
from tests.support.client import LOOPBACK, Client, ok, refusal
from tests.support.model import calls, says
from tests.support.server import PATIENCE, eventually

EVERYTHING = [
    *(f"api:{method} /*" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")),
    *("chat:read", "chat:send", "chat:complete", "events:*"),
]


@pytest.fixture
def holding(server):
    """Makes a client that holds a token."""
    clients = []

    def make(token):
        clients.append(Client(server.url, token))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def slow_call(user, model):
    """Starts a call that gets a 202. Returns the user's tab, the answer and the sidecar's request."""

    def start():
        tab = user.socket()
        model.script(calls("act", {"do": "later"}))
        answer = tab.ask("Go", model=model.id)
        call_id = tab.expect("chat.message.part", message_id=answer["id"])["value"]["id"]
        heard = eventually(lambda: [each for each in echo(user, model)["heard"] if each["callId"] == call_id])
        return tab, answer, heard[0]

    return start


def publish(client, event, **data):
    return client.post("events", json={"event": event, "data": data})


def test_a_token_opens_only_what_the_manifest_declares(server, user, stranger, model, puppet, holding):
    puppet(permissions=["api:GET /api/v1/conversations*", "api:GET /api/v1/conversations/*", "chat:read"])
    mine, theirs = user.new_chat(), stranger.new_chat()

    sidecar = holding(echo(user, model)["token"])

    assert ok(sidecar.get(f"conversations/{mine}"))["id"] == mine
    assert refusal(sidecar.get(f"conversations/{theirs}")) == (404, "not_found")
    assert refusal(sidecar.get("me")) == (403, "missing_permission")
    assert refusal(sidecar.get(f"{server.url}/v1/models")) == (403, "missing_permission")
    assert refusal(sidecar.post("conversations", json={})) == (403, "missing_permission")


def test_a_token_asks_a_model_through_the_gateway(server, user, model, puppet, holding):
    puppet(permissions=["api:POST /v1/chat/completions", "chat:complete"])
    sidecar = holding(echo(user, model)["token"])
    model.script(says("Aside"))

    body = {"model": model.id, "messages": [{"role": "user", "content": "Hi"}]}
    completion = ok(sidecar.post(f"{server.url}/v1/chat/completions", json=body))

    assert completion["choices"][0]["message"]["content"] == "Aside"
    # The call came of a request with the user's API token, so that token's budget covers it.
    records = UsageRecord.objects.filter(user=user.id)
    eventually(lambda: records.count() == 3)
    assert not records.filter(token=None).exists()


def test_every_other_route_is_closed_even_to_an_admins_greedy_sidecar(server, admin, model, puppet, holding):
    puppet(permissions=EVERYTHING)
    sidecar = holding(echo(admin, model)["token"])
    paths = ok(admin.get("schema", params={"format": "json"}))["paths"]
    routes = {f"{method.upper()} {path}" for path, operations in paths.items() for method in operations}
    assert {"POST /api/v1/tool-calls/{id}/decision", "POST /api/v1/tokens"} <= routes

    for route in (routes | {"GET /", "GET /admin/", "POST /mcp"}) - {*OPEN_ROUTES, *BUS_ROUTES}:
        method, path = route.replace("{id}", admin.id).split()
        assert refusal(sidecar.request(method, server.url + path)) == (403, "forbidden"), route

    socket = sidecar.socket()
    for event in (
        "tool.decide",
        "tool.invoke",
        "tool.offer",
        "chat.message.received",
        "user.presence",
        "error",
    ):
        assert refusal(publish(sidecar, event)) == (403, "forbidden")
        socket.send(event)
        assert socket.expect("error", event=event)["code"] == "forbidden"


def test_a_token_cannot_borrow_another_extensions_rights(user, model, puppet, extension, holding):
    puppet()
    mark = {"X-Switchboard-Extension": extension(permissions=EVERYTHING)}

    assert holding(echo(user, model)["token"]).get("me", headers=mark).status_code == 403


@pytest.mark.parametrize("cause", ["deactivated", "disabled", "switched off", "updated"])
def test_a_token_loses_its_force_with_its_user_or_its_release(user, model, puppet, holding, cause):
    extension_id = puppet(permissions=EVERYTHING)
    sidecar = holding(echo(user, model)["token"])
    socket = sidecar.socket()
    assert ok(sidecar.get("me"))["username"] == user.username

    if cause == "deactivated":
        account = User.objects.get(pk=user.id)
        account.is_active = False
        account.save()
    elif cause == "disabled":
        governance.set_enabled(Extension.objects.get(slug=extension_id), "tests", False)
    elif cause == "switched off":
        ok(user.post(f"extensions/{extension_id}/settings", json={"is_enabled": False}))
    else:
        puppet(id=extension_id, version="1.0.1", permissions=EVERYTHING)

    with pytest.raises(ConnectionClosed, match="4401"):
        socket.expect("nothing")
    assert refusal(sidecar.get("me")) == (401, "not_authenticated")
    with pytest.raises(InvalidStatus):
        sidecar.socket()


def test_a_token_expires_and_cannot_be_altered(user, puppet, holding):
    release = Extension.objects.get(slug=puppet(permissions=EVERYTHING)).release_id
    token = tokens.issue(UUID(user.id), release, 3 - tokens.GRACE_SECONDS)
    socket = holding(token).socket()

    with pytest.raises(ConnectionClosed, match="4401"):
        socket.connection.recv(PATIENCE)

    eventually(lambda: "expired" in holding(token).get("me").text)
    for altered in (token.replace("_", "_A", 1), tokens.PREFIX):
        assert "not one that this server issued" in holding(altered).get("me").text


def test_a_slow_tool_publishes_its_result_once_and_nobody_else_can(user, model, puppet, holding, slow_call):
    puppet()
    tab, answer, request = slow_call()
    event, sidecar = f"tool.result.{request['callId']}", holding(request["token"])

    assert refusal(publish(holding(echo(user, model)["token"]), event, result="Forged")) == (403, "forbidden")
    assert refusal(publish(user, event, result="Forged")) == (403, "forbidden")
    tab.send(event, result="Forged")
    assert tab.expect("error")["code"] == "not_found"
    assert refusal(publish(sidecar, event)) == (400, "invalid_request")
    model.script(says("Done."))
    ok(publish(sidecar, event, result="At last", sources=[{"title": "A", "url": "https://example.org/"}]))

    assert refusal(publish(sidecar, event, result="Again")) == (409, "conflict")
    call = call_in(tab.ending(answer))
    assert (call["result"], len(call["sources"])) == ("At last", 1)


def test_a_slow_tool_may_answer_on_the_socket(model, puppet, holding, slow_call):
    puppet()
    tab, answer, request = slow_call()
    model.script(says("Done."))

    holding(request["token"]).socket().answer(request, error="It broke.")

    call = call_in(tab.ending(answer))
    assert (call["result"], call["is_error"]) == ("It broke.", True)


def test_stopping_tells_a_slow_tool_and_refuses_its_result(user, model, puppet, holding, slow_call):
    puppet()
    _, answer, request = slow_call()

    ok(user.post(f"messages/{answer['id']}/stop"))

    eventually(lambda: {"callId": request["callId"]} in echo(user, model)["heard"])
    late = publish(holding(request["token"]), f"tool.result.{request['callId']}", result="Late")
    assert refusal(late) == (409, "conflict")


def test_a_slow_call_fails_as_soon_as_its_sidecar_dies(user, model, puppet, slow_call):
    puppet()
    tab, answer, _ = slow_call()
    model.script(calls("act", {"do": "die"}), says("Done."), says("Done."))

    user.ask(user.new_chat(), "Go", model=model.id)

    assert "ended before it published a result" in call_in(tab.ending(answer))["result"]


def test_declared_events_travel_both_ways_for_that_user_alone(user, stranger, model, puppet, holding):
    puppet(permissions=["events:cluster.alert.disk", "events:index.*"])
    sidecar = holding(echo(user, model)["token"])
    tab, other, socket = user.socket(), stranger.socket(), sidecar.socket()

    ok(publish(sidecar, "cluster.alert.disk", node=3))
    assert tab.expect("cluster.alert.disk") == {"node": 3}
    ok(publish(sidecar, "index.rebuilt", files=2))
    assert tab.expect("index.rebuilt") == {"files": 2}
    assert refusal(publish(sidecar, "cluster.alert.cpu")) == (403, "missing_permission")
    tab.ending(tab.ask("Private"))
    tab.send("cluster.alert.cpu")
    tab.send("cluster.alert.disk", node=4)

    socket.expect("cluster.alert.disk", node=4)
    assert {event.name for event in socket.seen} == {"cluster.alert.disk"}
    other.ending(other.ask("Hi"))
    assert other.all_seen("cluster.*") == []


@pytest.mark.parametrize("may_send", [False, True])
def test_sending_as_the_user_needs_its_own_permission(user, model, puppet, holding, may_send):
    puppet(permissions=["events:chat.message.*", *["chat:send"] * may_send])
    socket = holding(echo(user, model)["token"]).socket()

    socket.send("chat.message.send", content="From the sidecar", model=LOOPBACK)

    if may_send:
        assert "From the sidecar" in socket.expect("chat.message.received")["content"]
    else:
        assert '"chat:send"' in socket.expect("error")["message"]


def test_a_hook_that_asks_a_model_is_not_called_on_its_own_question(user, model, puppet, holding):
    puppet(permissions=EVERYTHING, hooks={"chat.message.send": {"async": False}})
    tool = echo(user, model)
    of_tool, of_hook = holding(tool["token"]), holding(tool["heard"][0]["token"])
    refused = 'answer {"reject": "No."}'

    assert v1(of_hook, LOOPBACK, refused).status_code == 200
    assert refusal(v1(of_tool, LOOPBACK, refused)) == (403, "rejected")
    assert of_hook.ask(user.new_chat(), refused)["error"]["code"] == "rejected"
