"""Every route and socket event, as each kind of caller. doors.txt says what each should get."""

import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx2
import pytest
from django import test
from websockets.exceptions import ConnectionClosed, InvalidStatus

from chat.models import Conversation
from switchboard.accounts.models import User
from switchboard.core.routes import ROUTES
from tests.security import doors, world
from tests.security.doors import DOORS, EVENTS, METHODS, REQUESTS, Door
from tests.support.client import Socket
from tests.support.model import says
from tests.support.server import PATIENCE, eventually

CSRF = "c" * 32
TAKES_TOKENS = ("/api/", "/v1/")
HOW_TO_ADD = "Add to tests/security/doors.txt, whose top explains WHO and STATUS:\n"


@dataclass
class Reply:
    status: int
    text: str
    location: str

    def __str__(self):
        return f"{self.status} {self.location or self.text[:120]!r}"


class Visitor:
    """Sends a token where one is taken, and otherwise a session's cookie."""

    def __init__(self, http, user=None, ids=None):
        self.http, self.user, self.ids = http, user, ids or {}
        self.token = user.authorization if user else {}
        self.cookie = {"Cookie": f"switchboard_csrf={CSRF}", "X-CSRFToken": CSRF}
        if user:
            (browser := test.Client()).force_login(User.objects.get(pk=user.id))
            self.cookie["Cookie"] += f"; switchboard_session={browser.cookies['switchboard_session'].value}"

    def knock(self, door, ids, credentials=None):
        ids = ids | self.ids
        takes_token = door.path.startswith(TAKES_TOKENS) or door.path == "/mcp"
        headers = credentials or (self.token if takes_token else self.cookie)
        headers = {
            "Accept": "application/json, text/event-stream" if door.path == "/mcp" else "*/*",
            **headers,
        }
        body = door.data(ids) if door.method != "GET" and takes_token else None
        with self.http.stream(door.method, door.address(ids), headers=headers, json=body) as response:
            is_endless = door.path == "/api/v1/stream" and response.is_success
            content = b"" if is_endless else response.read()
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"".join(map(archive.read, archive.namelist()))
        return Reply(
            response.status_code, content.decode(errors="replace"), response.headers.get("location", "")
        )

    @contextmanager
    def stream(self):
        with self.http.stream("GET", "/api/v1/stream", headers=self.token) as response:
            lines = response.iter_lines()
            yield next(line for line in lines if line.startswith("data: ")).removeprefix("data: ")


@pytest.fixture
def http(server):
    with httpx2.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as client:
        yield client


def each_of(items, check):
    """What `check` finds wrong. Several at once, since a missing stream is known only after seconds."""
    with ThreadPoolExecutor(4) as pool:
        return [
            f"{item}: {found}" for item, found in zip(items, pool.map(check, items), strict=True) if found
        ]


def test_every_route_method_and_event_is_in_the_table(http, admin):
    pages, visitor = doors.admin_pages(), Visitor(http, admin)
    routes = [route for route in doors.routes() if route not in pages]
    listed = {(door.method, door.shape) for door in DOORS}
    sockets = [route for route in routes if route.startswith("/ws/")]
    unlisted = [
        Door("WHO", method, route)
        for route in routes
        for method in (["SOCKET"] if route in sockets else METHODS)
        if (method, doors.shape_of(route)) not in listed
    ]

    def is_served(door):
        """A view cannot be asked which methods it takes, so each is tried."""
        if door.method == "SOCKET" or doors.shape_of(door.path) not in {shape for _, shape in listed}:
            return door.method in ("SOCKET", "GET") and "a new route; list each method that it takes"
        if door.path.startswith("/admin/"):
            return False
        reply = visitor.knock(Door("", door.method, doors.example_of(door.path)), {})
        return reply.status != 405 and "no such route" not in reply.text and f"answered {reply.status}"

    missing = each_of(unlisted, is_served)
    missing += [f"EVENT {event}" for event in ROUTES if ("EVENT", event) not in listed]
    if missing:
        pytest.fail(HOW_TO_ADD + "\n".join(missing), pytrace=False)
    real = {*map(doors.shape_of, doors.routes()), *ROUTES}
    assert [door for door in DOORS if door.method != "PAGES" and door.shape not in real] == []


def test_each_caller_gets_what_the_table_says(server, http, user, stranger, admin, model):
    ids = world.things_of(user, model) | world.things_of_admins(admin, model)
    # The walk can take longer than a deleted chat is kept.
    Conversation.with_deleted.filter(pk=ids["deleted_chat"]).update(deleted_at="2100-01-01T00:00Z")
    owner, other = (
        Visitor(http, user, {"my_chat": ids["chat"]}),
        Visitor(http, stranger, {"my_chat": stranger.new_chat()}),
    )
    eventually(lambda: user.get("search", params={"q": world.SECRET}).json()["results"])
    before = belongings(user, ids)

    with owner.stream() as ids["stream"]:
        faults = as_another_user(other, ids) + events_as_another_user(user, stranger, ids)
    faults += as_nobody(server, Visitor(http, ids=owner.ids), ids, "anonymous")
    with deactivated(user):
        faults += as_nobody(server, owner, ids, "deactivated")
    assert belongings(user, ids) == before
    model.script(says("As you wish."))
    faults += as_those_who_may(Visitor(http, user, owner.ids), Visitor(http, admin), ids)

    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def belongings(owner, ids):
    readable = [door for door in REQUESTS if (door.who, door.method) == ("owner", "GET")]
    lists = [
        "conversations",
        "folders",
        "personas",
        "tokens",
        "shares",
        "imports",
        "tools",
        "unfinished-answers",
    ]
    paths = [door.address(ids | {"my_chat": ids["chat"]}) for door in readable if "/json" not in door.path]
    return {path: owner.get(path).content for path in [*lists, *(owner.url + each for each in paths)]}


@contextmanager
def deactivated(user):
    socket, account = user.socket(), User.objects.get(pk=user.id)
    account.is_active = False
    account.save()
    with pytest.raises(ConnectionClosed, match="4401"):
        socket.expect("nothing")
    eventually(lambda: user.get("me").status_code == 401)
    yield
    account.is_active = True
    account.save()
    eventually(lambda: user.get(f"{user.url}/v1/models").is_success)


def in_order(requests):
    """What ends a thing comes after all that needs it."""
    deletions = [door for door in requests if door.method == "DELETE"]
    others = [door for door in requests if door not in deletions and door.path != "/logout"]
    return others, deletions[::-1] + [door for door in requests if door.path == "/logout"]


def admin_pages(*methods):
    pages = map(doors.example_of, doors.admin_pages())
    return [Door("admin", method, page) for page in pages for method in methods]


def unexpected(door, reply):
    return str(reply.status) not in door.status.split(",") and f"{reply}"


def without_ids(text, ids):
    for name, value in sorted(ids.items(), key=lambda each: -len(str(each[1]))):
        text = re.sub(rf"\b{re.escape(str(value))}\b", name, text) if isinstance(value, str) else text
    return text


def as_another_user(other, ids):
    missing = {name: world.like(value) for name, value in ids.items()}

    def check(door):
        with ThreadPoolExecutor(1) as pool:
            control = door.who == "owner" and pool.submit(other.knock, door, missing)
            reply = other.knock(door, ids)
        if door.who not in ("anyone", "link") and world.SECRET in without_ids(reply.text, ids):
            return f"another user sees the owner's data: {reply}"
        if control:
            seen = (reply.status, without_ids(reply.text, ids))
            expected = (control.result().status, without_ids(control.result().text, missing))
            is_hidden = seen == expected and reply.status in (400, 404)
            return not is_hidden and f"another user gets {seen}, and for a missing id {expected}"
        if door.who == "admin":
            is_refused = reply.status == 403 or reply.location.startswith("/admin/login/")
            is_sent_home = door.path == "/admin/logout/" and reply.location == "/admin/"
            return not (is_refused or is_sent_home) and f"a user gets {reply.status}"
        return (found := unexpected(door, reply)) and f"another user gets {found}"

    first, last = in_order(REQUESTS)
    return each_of(first + admin_pages("GET", "POST"), check) + [
        f"{door}: {found}" for door in last if (found := check(door))
    ]


def as_nobody(server, visitor, ids, label):
    def check(door):
        if door.who == "link" and visitor.user:
            return visitor.knock(door, ids).status != 404 and "the link of a deactivated user still opens"
        if door.who in ("anyone", "link"):
            return (found := unexpected(door, visitor.knock(door, ids))) and f"{label} gets {found}"
        both = visitor.token and door.path.startswith(TAKES_TOKENS)
        for credentials in (visitor.token, visitor.cookie) if both else (None,):
            reply = visitor.knock(door, ids, credentials)
            is_sent_to_sign_in = reply.location.startswith(("/login", "/admin/login/"))
            is_sent_home = door.path == "/admin/logout/" and reply.location == "/admin/"
            if not (reply.status == 401 or is_sent_to_sign_in or is_sent_home):
                return f"{label} gets {reply}"
        return None

    # No event can be sent without the socket, or the stream that stands in for it.
    for credentials in (visitor.token, visitor.cookie):
        with pytest.raises(InvalidStatus, match="403"):
            Socket(server.url, credentials)
    first, last = in_order(REQUESTS)
    return each_of(first + admin_pages("GET"), check) + each_of(last, check)


def as_those_who_may(owner, admin, ids):
    def check(door):
        found = unexpected(door, (admin if door.who == "admin" else owner).knock(door, ids))
        return [f"{door}: the {door.who} gets {found}"] if found else []

    first, last = in_order(REQUESTS)
    with ExitStack() as stack:
        ids["stream"] = stack.enter_context(owner.stream())
        faults = [fault for door in first for fault in check(door)]
    for door in EVENTS:
        code, text = outcome(owner.user, door, ids)
        faults += [f"{door}: the owner gets {code} {text}"] * (code != door.status)
    opened = admin_pages("GET")
    faults += each_of(opened, lambda door: admin.knock(door, ids).status >= 500 and "it fails for an admin")
    return faults + [fault for door in last for fault in check(door)]


def outcome(user, door, ids):
    """Frames are handled in order, so an event that was taken is known by the refusal of the next."""
    socket = user.socket()
    socket.send(door.address(ids), **door.data(ids))
    socket.send("the.end")
    error = socket.expect("error")
    socket.close()
    if error["event"] == "the.end":
        return "ok", str(socket.all_seen("tool.offered"))
    return error["code"], without_ids(error["message"], ids)


def events_as_another_user(owner, stranger, ids):
    missing, watcher = {name: world.like(value) for name, value in ids.items()}, owner.socket()

    def check(door):
        seen, expected = outcome(stranger, door, ids), outcome(stranger, door, missing)
        code = "not_found" if door.who == "owner" else door.status
        return (
            seen != expected or seen[0] != code
        ) and f"another user gets {seen}, and if missing {expected}"

    faults = each_of(EVENTS, check)
    watcher.send("the.end")
    watcher.expect("error")
    assert {event.name for event in watcher.seen} <= {"user.presence", "extension.changed", "error"}
    return faults
