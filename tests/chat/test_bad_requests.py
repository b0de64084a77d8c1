import json
import uuid

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.client import LOOPBACK, ok, refusal

JSON = {"Content-Type": "application/json"}
NOT_JSON_OBJECTS = [
    b"{",
    b"[]",
    b'"text"',
    b"null",
    b'{"a": "\xff"}',
    b"[" * 100_000,
    b'{"a":' * 101 + b"1" + b"}" * 101,
]


@pytest.mark.parametrize("body", NOT_JSON_OBJECTS, ids=range(len(NOT_JSON_OBJECTS)))
def test_invalid_json_is_refused_at_every_door(user, body):
    for path in ("conversations", f"conversations/{user.new_chat()}/messages"):
        assert refusal(user.post(path, content=body, headers=JSON)) == (400, "invalid_json")
    socket = user.socket()
    socket.connection.send(body)
    assert socket.expect("error")["code"] == "invalid_json"
    assert socket.ending(socket.ask("Still open"))["status"] == "complete"


@pytest.mark.parametrize(
    ("fields", "status", "names"),
    [
        ({"content": None}, 400, "content"),
        ({"content": " \n\0"}, 400, "empty"),
        ({"content": ["a"]}, 400, "content"),
        ({"content": "x" * 1_000_001}, 400, "1000000"),
        ({"model": 7}, 400, "model"),
        ({"model": "nobody/nothing"}, 404, "nobody/nothing"),
        ({"model": "echo"}, 404, "echo"),
        ({"id": "not-a-uuid"}, 400, "id"),
        ({"parent_id": str(uuid.UUID(int=1))}, 404, "parent"),
    ],
    ids=range(9),
)
def test_a_bad_message_is_refused_by_name_and_stores_nothing(user, fields, status, names):
    chat, body = user.new_chat(), {"content": "Hello", "model": LOOPBACK, **fields}

    response = user.post(f"conversations/{chat}/messages", json=body)
    socket = user.socket()
    socket.send("chat.message.send", conversation_id=chat, **body)

    assert refusal(response)[0] == status
    assert names in response.json()["error"]["message"]
    assert socket.expect("error").items() >= response.json()["error"].items()
    assert user.messages(chat, branches="all") == []


def test_a_refusal_on_the_socket_names_the_frame(user):
    socket, message_id = user.socket(), str(uuid.uuid4())
    socket.send("chat.message.send", content="Hello", model="nobody/nothing", id=message_id)

    error = socket.expect("error")

    assert (error["event"], error["id"], error["code"]) == (
        "chat.message.send",
        message_id,
        "model_not_found",
    )


@pytest.mark.parametrize(
    ("method", "path", "body", "expected"),
    [
        ("POST", "conversations", {"title": "x" * 201}, (400, "invalid_request")),
        ("POST", "conversations", {"system_prompt": {}}, (400, "invalid_request")),
        ("GET", "conversations?cursor=nonsense", None, (400, "invalid_request")),
        ("GET", "conversations?cursor=cD1ub25zZW5zZQ==", None, (400, "invalid_request")),
        ("GET", "conversations/{chat}/messages?limit=0", None, (400, "invalid_request")),
        ("GET", "conversations/{chat}/messages?branches=some", None, (400, "invalid_request")),
        ("PUT", "conversations/{chat}", {}, (405, "method_not_allowed")),
        ("GET", "conversations/not-a-uuid", None, (404, "not_found")),
        ("POST", "nowhere", {}, (404, "not_found")),
        ("GET", "extensions/%00/manifest", None, (404, "not_found")),
        ("GET", "extensions/everyday/assets/%00", None, (404, "not_found")),
    ],
)
def test_other_bad_requests_get_the_error_shape(user, method, path, body, expected):
    assert refusal(user.request(method, path.format(chat=user.new_chat()), json=body)) == expected


def test_values_are_counted_but_not_the_punctuation_in_text(user):
    chat, punctuation = user.new_chat(), '\\",[{' * 150_000

    refused = user.post(f"conversations/{chat}/messages", json={"content": "Hi", "extra": [0] * 300_000})

    assert "more than 250,000 values" in refused.text
    saved = ok(user.patch(f"conversations/{chat}", json={"system_prompt": punctuation}))
    assert saved["system_prompt"] == punctuation


def test_json_saved_with_a_byte_order_mark_is_read(user):
    body = json.dumps({"title": "Notepad"}).encode("utf-8-sig")

    assert ok(user.post("conversations", content=body, headers=JSON))["title"] == "Notepad"


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(user, chunked):
    pieces = [b" " * (1 << 20)] * 33

    response = user.post("conversations", content=iter(pieces) if chunked else b"".join(pieces), headers=JSON)

    assert refusal(response) == (413, "too_large")
    assert ok(user.get("conversations"))["results"] == []


def test_the_longest_message_fits_a_frame_and_a_longer_frame_closes_the_socket(user, model):
    socket = user.socket()
    answer = socket.ask("中" * 1_000_000, model.id)
    assert len(user.message(answer["parent_id"])["content"]) == 1_000_000

    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012 (either step may see the close)
        socket.connection.send("x" * (9 << 20))
        socket.expect("nothing")
    assert closed.value.rcvd.code == 1009
