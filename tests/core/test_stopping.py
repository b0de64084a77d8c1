"""SIGTERM, and who a request is from."""

import json

import httpx2
import pytest
from django.test import override_settings
from websockets.exceptions import ConnectionClosed

from switchboard.core import proxies
from tests.chat.test_restarts import user_of
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, says
from tests.support.server import PATIENCE


def test_running_turns_finish_for_a_while_and_the_rest_are_interrupted(new_server, model):
    server = new_server(SWITCHBOARD_STOP_SECONDS="3")
    user = user_of(server, model)
    idle = Client(server.url, server.run("create_token", "idle", "--create-user").stdout.strip()).socket()
    model.script([says("Be"), gate := Gate(), says("gun")], [says("Endless"), Gate()])
    socket = user.socket()
    answers = []
    for _ in range(2):
        answers.append(socket.ask("Hello", "p/scripted"))
        socket.expect("chat.message.delta", message_id=answers[-1]["id"])

    server.process.terminate()
    with pytest.raises(ConnectionClosed, match="4503"):
        idle.expect("nothing")
    socket.send("chat.message.send", content="Too late", model="p/scripted")
    assert socket.expect("error")["code"] == "unavailable"
    gate.open()
    endings = [socket.ending(answer) for answer in answers]
    assert [(each["status"], each["content"]) for each in endings] == [
        ("complete", "Begun"),
        ("interrupted", "Endless"),
    ]
    assert (server.process.wait(PATIENCE), "Traceback" in server.log) == (0, False)


def test_several_workers_are_refused_without_both_services(server):
    done = server.run("serve", "--port", "0", "--workers", "2", check=False)
    assert (done.returncode, "REDIS_URL, or a tab would not hear" in done.stderr) == (1, True)


def test_the_socket_works_over_plain_http_for_whoever_opened_it(user, stranger):
    with user.stream("GET", "stream") as stream:
        lines = (line.removeprefix("data: ") for line in stream.iter_lines() if line.startswith("data: "))
        path = f"stream/{next(lines)}"
        frame = {"event": "chat.message.send", "data": {"content": "Hello", "model": "loopback/echo"}}
        ok(user.post(path, json=frame))
        ending = next(each for each in map(json.loads, lines) if each["event"] == "chat.message.received")
        assert ending["data"]["content"] == "Hello"
        assert refusal(stranger.post(path, json=frame)) == (404, "not_found")
    assert httpx2.get(f"{user.url}/api/v1/stream", trust_env=False).status_code == 401


@pytest.mark.parametrize(
    ("peer", "forwarded", "count", "client"),
    [
        ("127.0.0.1", "203.0.113.9, 198.51.100.7", 1, "198.51.100.7"),
        ("127.0.0.1", "203.0.113.9, 198.51.100.7, 192.0.2.1", 2, "198.51.100.7"),
        ("::ffff:127.0.0.1", "[2001:db8::1]:443", 1, "2001:db8::1"),
        ("127.0.0.1", "198.51.100.7:5555", 1, "198.51.100.7"),
        ("127.0.0.1", "unknown", 1, "127.0.0.1"),
        ("127.0.0.1", "", 1, "127.0.0.1"),
        ("192.168.1.5", "198.51.100.7", 1, "192.168.1.5"),
    ],
)
def test_only_a_trusted_proxy_says_who_the_client_is(peer, forwarded, count, client):
    scope = {"type": "http", "client": [peer, 1], "headers": [(b"x-forwarded-for", forwarded.encode())]}
    with override_settings(PROXY_COUNT=count):
        proxies.unwrap(scope)
    assert scope["client"][0] == client
