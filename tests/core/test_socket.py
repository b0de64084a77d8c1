import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.client import Socket, signed_in


def handshake_status(*arguments, **options):
    with pytest.raises(InvalidStatus) as refused:
        Socket(*arguments, **options)
    return refused.value.response.status_code


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer sb-guess"}, {"Cookie": "switchboard_session=x"}]
)
def test_the_socket_needs_credentials(server, headers):
    assert handshake_status(server.url, headers) == 403


def test_a_foreign_origin_is_refused(server, user):
    session = signed_in(server.url, user.username, user.password).cookies["switchboard_session"]
    cookie = {"Cookie": f"switchboard_session={session}"}

    for origin in ("http://elsewhere.test", "null", "http://127.0.0.1:1", "http://127.0.0.1"):
        assert handshake_status(server.url, cookie, origin=origin) == 403
    assert Socket(server.url, cookie, origin=server.url).expect("user.presence")["user_id"] == user.id


def test_an_unknown_path_is_refused(server, user):
    assert handshake_status(f"{server.url}/elsewhere", user.authorization) == 403


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ("chat.message.received", "forbidden"),
        ("tool.call.1", "forbidden"),
        ("user.presence", "forbidden"),
        ("surface.activated", "invalid_request"),
        ('cluster.alert."}', "invalid_request"),
    ],
)
def test_a_client_cannot_publish_what_the_routing_table_keeps_from_it(user, event, code):
    sender, other = user.socket(), user.socket()
    sender.send(event, forged=True)
    assert sender.expect("error")["code"] == code

    sender.send("cluster.alert.disk", node="node-3")

    assert other.expect("cluster.alert.disk") == {"node": "node-3"}
    assert "forged" not in repr(other.seen)
    sender.ending(sender.ask("Hello"))
    assert sender.all_seen("cluster.*") == []


def test_a_client_that_stops_reading_is_dropped_before_its_backlog_fills_the_memory(user):
    stuck, sender = user.socket(max_queue=1), user.socket()
    connection = stuck.expect("user.presence")["connection"]

    for _ in range(80):
        sender.send("cluster.alert.disk", text="x" * 1_000_000)

    assert sender.expect("user.presence", status="offline")["connection"] == connection
    with pytest.raises(ConnectionClosed):
        stuck.expect("nothing")
