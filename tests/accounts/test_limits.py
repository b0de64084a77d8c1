import json

from tests.support.client import Client, ok, refusal
from tests.support.forms import submit, visitor

USER, ADDRESS, WRONG = 10, 40, 3


def assert_limited(response, cause):
    assert refusal(response) == (429, "rate_limited")
    assert cause in response.json()["error"]["message"]
    assert 0 < int(response.headers["retry-after"]) <= 60


def test_each_limit_holds_at_every_door_and_spares_everyone_else(new_server):
    server = new_server(
        SWITCHBOARD_USER_REQUESTS_PER_MINUTE=str(USER),
        SWITCHBOARD_ADDRESS_REQUESTS_PER_MINUTE=str(ADDRESS),
        SWITCHBOARD_WRONG_TOKENS_PER_MINUTE=str(WRONG),
        SWITCHBOARD_WRONG_PASSWORDS_PER_MINUTE=str(WRONG),
    )
    tokens = server.run("create_token", "ada", "bo", "--create-user").stdout.split()
    ada, bo = (Client(server.url, token) for token in tokens)
    socket, chat = ada.socket(), ada.new_chat()
    doors = [("GET", "/api/v1/me"), ("GET", "/v1/models"), ("POST", "/mcp")]
    doors.append(("POST", f"/api/v1/conversations/{chat}/messages"))

    socket.offer("none")
    assert [ada.get("me").status_code for _ in range(USER - 3)] == [200] * (USER - 3)
    for method, path in doors:
        assert_limited(ada.request(method, server.url + path), "your account")
    socket.connection.send(json.dumps({"event": "chat.message.send", "data": {"id": "mine"}}))
    assert socket.expect("error").items() >= {"code": "rate_limited", "id": "mine"}.items()
    ok(bo.get("me"))
    ada.close()

    office, stale = visitor(server.url, "192.0.2.1"), {"Authorization": "Bearer sb-stale"}
    assert [office.request(*door, headers=stale).status_code for door in doors[:WRONG]] == [401] * WRONG
    for door in doors:
        assert_limited(office.request(*door, headers=stale), "wrong API tokens")
    ok(office.get("/api/v1/me", headers=bo.authorization))

    for number in range(ADDRESS):
        ok(office.get("/healthz", headers={"X-Forwarded-For": f"2001:db8::{number}"}))
    assert_limited(visitor(server.url, "2001:db8::ffff").get("/login"), "your address")

    tries = [submit(office, "/login", login=f"name{n}", password="wrong") for n in range(WRONG + 1)]
    assert [each.status_code for each in tries] == [200] * WRONG + [429]
    assert tries[-1].headers["retry-after"] == "300"
    assert "not correct" in submit(visitor(server.url, "192.0.2.2"), "/login", login="bo", password="x").text
