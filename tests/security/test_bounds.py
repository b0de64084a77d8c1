"""A server with little memory to spare refuses what is past a limit, and outlasts clients that misbehave."""

import json
import os
import re
import resource
import select
import socket
import struct
import time
import zipfile
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.client import LOOPBACK, Client, ok, refusal
from tests.support.databases import new_database
from tests.support.files import upload
from tests.support.model import ScriptedModel, says
from tests.support.packages import zip_package, zipped
from tests.support.server import PATIENCE, Server, eventually

MIB = 1 << 20
# Threads' stacks count against the cap too, so the peak in use is checked as well.
CAP_BYTES, GROWTH_BYTES = 1024 * MIB, 400 * MIB
if os.environ.get("TEST_POSTGRES_URL"):
    # Each connection of the pool keeps a buffer for the largest row that it has read.
    GROWTH_BYTES += 200 * MIB
TIMEOUT = 3
UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    "Sec-WebSocket-Version": 13,
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    options = {"SWITCHBOARD_REQUEST_TIMEOUT": str(TIMEOUT), **new_database()}
    server = Server(tmp_path_factory.mktemp("capped"), **options).start()
    server.tokens = server.run("create_token", "one", "two", "--create-user", "--admin").stdout.split()
    cap = psutil.Process(server.process.pid).memory_info().data + CAP_BYTES
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
    yield server
    server.stop()


def memory(server, field):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) << 10


@pytest.fixture
def user(capped):
    """After each test, the server has not grown, has logged no fault, and answers someone else."""
    Path(f"/proc/{capped.process.pid}/clear_refs").write_text("5")
    before, logged = memory(capped, "VmRSS"), len(capped.log)
    with Client(capped.url, capped.tokens[0]) as client, Client(capped.url, capped.tokens[1]) as other:
        yield client
        client.close()
        assert other.ask(other.new_chat(), "Still there?")["status"] == "complete"
    assert memory(capped, "VmHWM") - before < GROWTH_BYTES
    assert "Traceback" not in capped.log[logged:], capped.log[logged:]


@contextmanager
def raw_requests(server):
    """Gives a function that opens a connection, sends the head of a request, and reads nothing."""
    with ExitStack() as stack:

        def start(line, headers=None, length=None):
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.settimeout(PATIENCE)
            connection.connect(("127.0.0.1", server.port))
            fields = {
                "Host": "localhost",
                **(headers or {}),
                **({"Content-Length": length} if length else {}),
            }
            head = [f"{line} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
            connection.sendall("\r\n".join(head).encode() if line else b"")
            return connection

        yield start


@pytest.fixture
def begin(capped, user):
    with raw_requests(capped) as start:
        yield start


def status_on(connection):
    return int(connection.recv(4096).split()[1])


def is_cut(connection):
    """Without reading from it."""
    return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] != 1


def frame(payload, opcode=1, length=None):
    """Masked with zeros."""
    size = length or len(payload)
    head = bytes([0x80 | size]) if size < 126 else struct.pack("!BQ", 0xFF, size)
    return bytes([0x80 | opcode]) + head + bytes(4) + payload


def opened_socket(begin, user):
    connection = begin("GET /ws/events", user.authorization | UPGRADE)
    assert status_on(connection) == 101
    return connection


def test_a_body_that_is_too_long_is_refused_before_it_is_sent(user, begin):
    for route, limit in (("/api/v1/conversations", 32), ("/v1/messages", 32), ("/api/v1/files?name=a", 50)):
        headers = user.authorization | {"Expect": "100-continue"}
        assert status_on(begin(f"POST {route}", headers, limit * MIB + 1)) == 413
    assert refusal(user.post("conversations", content=(bytes(MIB) for _ in range(400)))) == (413, "too_large")
    assert status_on(begin("GET /healthz", {"One": "x" * 9000, "Two": "x" * 9000})) == 400


def test_what_is_nested_packed_or_long_past_its_limit_is_refused(user):
    bomb = BytesIO()
    with (
        zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a", "w") as file,
    ):
        for _ in range(400):
            file.write(bytes(MIB))
    chat, as_json = user.new_chat(), {"Content-Type": "application/json"}
    for path in ("conversations", f"conversations/{chat}/messages", f"{user.url}/v1/chat/completions"):
        for body in (b'{"a":' + b"[" * 30 * MIB, b'{"a":[' + b"{}," * 10 * MIB + b"0]}"):
            assert user.post(path, content=body, headers=as_json).status_code == 400
    too_long = {"content": "x" * 1_000_001, "model": LOOPBACK}
    assert user.post(f"conversations/{chat}/messages", json=too_long).status_code == 400
    for package, named in ((bomb, "25 MiB"), (zipped({f"{n}.js": "" for n in range(2001)}), "2,?000")):
        refused = user.post("extension-previews", files={"file": ("a.zip", package.getvalue())})
        assert refused.is_client_error
        assert re.search(named, refused.text)
    assert user.post("imports", json={"name": "a.zip", "size": (10 << 30) + 1}).status_code == 413
    tab = user.socket()
    with pytest.raises(ConnectionClosed, match="1009"):  # noqa: PT012 - either may find it closed
        tab.send("cluster.alert.disk", text="x" * 8 * MIB)
        tab.expect("nothing")


def test_nobody_is_read_far_without_credentials(capped, user, begin):
    process = psutil.Process(capped.process.pid)
    written = process.io_counters().write_chars
    routes = ("/api/v1/files?name=a", "/api/v1/conversations", "/v1/chat/completions", "/login")
    connections = [
        begin(f"POST {route}", {"Authorization": "Bearer sb-no"}, 32 * MIB) for route in routes * 5
    ]

    for connection in connections:
        with suppress(ConnectionError):
            connection.sendall(bytes(2 * MIB))

    assert {status_on(connection) for connection in connections} == {401}
    assert process.io_counters().write_chars - written < 5 * MIB
    long = {"model": LOOPBACK, "messages": [{"role": "user", "content": "x" * MIB}]}
    user.headers.pop("Authorization")
    assert ok(user.post(f"{user.url}/v1/messages/count_tokens", json=long, headers={"x-api-key": user.token}))


def test_one_user_has_only_so_much_under_way(user, begin):
    def start(route, size):
        (connection := begin(f"POST {route}", user.authorization, size)).sendall(bytes(100_000))
        return connection

    for route, size, allowed in (("/v1/messages", 32 * MIB, 8), ("/api/v1/files?name=a", 50 * MIB, 20)):
        connections = [start(route, size) for _ in range(allowed + 1)]
        (refused,) = select.select(connections, [], [], PATIENCE)[0]
        assert status_on(refused) == 429
        for connection in connections:
            connection.close()
    assert eventually(lambda: user.post("conversations", json={"system_prompt": "x" * 500_000}).is_success)


def test_a_request_that_trickles_is_cut_off_unless_a_user_sends_it(user, begin):
    silent, line, body = begin(""), begin(""), begin("POST /login", length=1000)
    users = begin("POST /api/v1/conversations", user.authorization, 200_000)
    users.sendall(bytes(100_000))
    until = time.monotonic() + TIMEOUT + 1

    def trickle():
        for connection in (line, body, users):
            with suppress(ConnectionError):
                connection.send(b"G")
        time.sleep(0.1)
        return all(map(is_cut, (silent, line, body))) and time.monotonic() > until

    eventually(trickle)
    assert not is_cut(users)


def test_the_oldest_unfinished_request_makes_room(server):
    """On the server that gives a request a minute, so that it is not the clock that cuts it."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with raw_requests(server) as begin:
        unfinished = []
        for _ in range(128 * MIB // ((16 + 62) << 10) + 50):
            unfinished.append(begin("POST /login", length=MIB))
            unfinished[-1].sendall(bytes(62 << 10))

        assert eventually(lambda: is_cut(unfinished[0]), PATIENCE / 2)
        assert not any(map(is_cut, unfinished[-1000:]))
        assert status_on(begin("GET /healthz")) == 200


def test_one_user_keeps_only_so_many_sockets(capped, user, begin):
    stream = begin("GET /api/v1/stream", user.authorization)
    assert status_on(stream) == 200
    for _ in range(490):
        opened_socket(begin, user)

    burst = [begin("GET /ws/events", user.authorization | UPGRADE) for _ in range(20)]

    assert Counter(map(status_on, burst)) == {101: 9, 403: 11}
    assert status_on(begin("GET /api/v1/stream", user.authorization)) == 429
    assert (
        status_on(begin("GET /ws/events", {"Authorization": f"Bearer {capped.tokens[1]}"} | UPGRADE)) == 101
    )
    stream.close()
    assert eventually(lambda: status_on(begin("GET /ws/events", user.authorization | UPGRADE)) == 101)


def test_pings_are_not_answered_faster_than_the_answers_are_read(user, begin):
    pings, connection = 80_000, opened_socket(begin, user)
    witness = user.socket()

    connection.sendall(frame(b"?" * 125, opcode=9) * pings + frame(b'{"event": "cluster.alert.sent"}'))
    witness.expect("cluster.alert.sent")
    witness.send("cluster.alert.heard")

    received = bytearray()
    while b"cluster.alert.heard" not in received[-5000:]:
        more = connection.recv(4096)
        assert more
        received += more
    assert 0 < received.count(b"?" * 125) < pings


def test_clients_that_never_read_their_events_are_dropped(user, begin):
    stuck = [opened_socket(begin, user) for _ in range(15)]
    stuck += [begin("GET /api/v1/stream", user.authorization) for _ in range(15)]
    assert {status_on(connection) for connection in stuck[15:]} == {200}
    sender = user.socket()

    for _ in range(50):
        sender.send("cluster.alert.disk", text="x" * MIB)
        sender.offer("none")

    assert eventually(lambda: all(map(is_cut, stuck)))


def test_a_gateway_stream_that_is_never_read_is_dropped(user, begin):
    model = ScriptedModel().start()
    ok(user.post("admin/providers", json={"name": "big", "base_url": model.url, "api_key": model.key}))
    model.script(says(*["x" * (MIB // 4)] * 200))
    body = json.dumps(
        {"model": "big/scripted", "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
    )

    (stuck := begin("POST /v1/chat/completions", user.authorization, len(body))).sendall(body.encode())

    assert eventually(lambda: is_cut(stuck))
    model.close()


def test_downloads_wait_for_their_readers_and_whole_replies_do_not_add_up(user, begin):
    file = upload(user, "long.txt", b"word " * 390_000 + b"\n")
    package = zip_package(files={"big.bin": bytes(6 * MIB)})
    slug = ok(user.post("extensions", data={"consent": "true"}, files={"file": package}))["id"]
    downloads = [begin(f"GET /api/v1/files/{file}/content", user.authorization) for _ in range(20)]

    stuck = []
    for _ in range(100):
        closing = user.authorization | {"Connection": "close"}
        stuck.append(begin(f"GET /api/v1/extensions/{slug}/assets/big.bin", closing))
        select.select(stuck[-1:], [], [], PATIENCE)

    assert eventually(lambda: sum(map(is_cut, stuck)) >= 20)
    assert not any(map(is_cut, downloads))


def test_floods_of_frames_are_cut_off(user, begin):
    asks = frame(b'{"event": "tool.offer", "data": {"tools": []}}')
    with pytest.raises(ConnectionError):  # noqa: PT012
        flood = opened_socket(begin, user)
        for _ in range(1000):
            flood.sendall(asks * 2000)

    unfinished = [opened_socket(begin, user) for _ in range(50)]
    for connection in unfinished:
        with suppress(ConnectionError):
            connection.sendall(frame(bytes(7 * MIB), opcode=2, length=8 * MIB))
    assert eventually(lambda: sum(map(is_cut, unfinished)) >= 30)

    early = begin("GET /ws/events", UPGRADE)
    with suppress(ConnectionError):
        early.sendall(asks * 2000)
    assert eventually(lambda: is_cut(early))


def test_a_users_connection_calls_take_turns(user, begin):
    with socket.create_server(("127.0.0.1", 0), backlog=300) as service:
        fields = {
            "permissions": ["net:slow"],
            "settings": {"where": {"type": "string", "scope": "admin"}},
            "connections": {"slow": {"url_setting": "where", "allow": ["GET /*"]}},
        }
        package = {"file": zip_package(**fields)}
        slug = ok(user.post("admin/extensions", data={"approve": "true"}, files=package))["id"]
        address = {"where": f"http://127.0.0.1:{service.getsockname()[1]}"}
        ok(user.put(f"admin/extensions/{slug}", json={"is_for_everyone": True, "settings": address}))
        body, calls = b'{"path": "/a"}', []
        for _ in range(201):
            calls.append(
                begin(f"POST /api/v1/extensions/{slug}/connections/slow", user.authorization, len(body))
            )
            calls[-1].sendall(body)

        (refused,) = select.select(calls, [], [], PATIENCE)[0]
        assert status_on(refused) == 429
        running = [service.accept()[0] for _ in range(16)]
        assert select.select([service], [], [], 0.3)[0] == []
        running[0].close()
        assert select.select([service], [], [], PATIENCE)[0]
        for connection in (*calls, *running):
            connection.close()
