"""A user's view of the server: REST and the socket."""

import json
import ssl
import uuid
from dataclasses import dataclass
from fnmatch import fnmatchcase

import httpx2
from websockets.sync.client import connect

from tests.support.server import PATIENCE, eventually

LOOPBACK = "loopback/echo"
# Shared, since each client would take 20 ms to read the system's certificates.
TLS = ssl.create_default_context()


def ok(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    return response.json() if response.content else None


def refusal(response):
    """The status and code of an error, which must have the documented shape."""
    error = response.json()["error"]
    assert error["message"]
    return response.status_code, error["code"]


def sse_events(response):
    for block in response.read().decode().split("\n\n")[:-1]:
        name, data = block.split("\n")
        yield name.removeprefix("event: "), json.loads(data.removeprefix("data: "))


@dataclass
class Event:
    name: str
    data: dict


class Socket:
    def __init__(self, url, headers, **options):
        address = f"ws{url.removeprefix('http')}/ws/events"
        self.connection = connect(
            address,
            additional_headers=headers,
            max_size=None,
            proxy=None,
            legacy=True,
            ping_interval=None,
            **options,
        )
        self.seen = []
        self._unclaimed = []

    def send(self, event, **data):
        self.connection.send(json.dumps({"event": event, "data": data}))

    def expect(self, pattern, **fields):
        """The data of the earliest matching event that has not been returned before."""
        index = 0
        while True:
            if index == len(self._unclaimed):
                frame = json.loads(self.connection.recv(PATIENCE))
                self.seen.append(Event(frame["event"], frame["data"]))
                self._unclaimed.append(self.seen[-1])
            event = self._unclaimed[index]
            if fnmatchcase(event.name, pattern) and fields.items() <= event.data.items():
                return self._unclaimed.pop(index).data
            assert event.name != "error", event.data
            index += 1

    def all_seen(self, pattern):
        return [event.data for event in self.seen if fnmatchcase(event.name, pattern)]

    def ask(self, content, model=LOOPBACK, **fields):
        """Send a message, and return the answer as it was accepted."""
        fields.setdefault("id", str(uuid.uuid4()))
        self.send("chat.message.send", content=content, model=model, **fields)
        while (accepted := self.expect("chat.message.accepted"))["question"]["id"] != fields["id"]:
            pass
        return accepted["answer"]

    def ending(self, answer):
        return self.expect("chat.message.received", id=answer["id"])

    def offer(self, extension, *names):
        self.send("tool.offer", tools=[{"extension": extension, "name": name} for name in names])
        return self.expect("tool.offered")["tools"]

    def answer(self, call, **outcome):
        self.send(f"tool.result.{call['callId']}", callId=call["callId"], **outcome)

    def close(self):
        self.connection.close()


class Client(httpx2.Client):
    """Relative paths are under /api/v1."""

    def __init__(self, url, token, username=None, password=None):
        self.url, self.token, self.username, self.password = url, token, username, password
        self.authorization = {"Authorization": f"Bearer {token}"}
        self._sockets = []
        super().__init__(
            base_url=f"{url}/api/v1/",
            headers=self.authorization,
            timeout=PATIENCE,
            trust_env=False,
            verify=TLS,
        )

    def socket(self, **options):
        self._sockets.append(Socket(self.url, self.authorization, **options))
        return self._sockets[-1]

    def new_chat(self, **fields):
        return ok(self.post("conversations", json=fields))["id"]

    def ask(self, chat, content, model=LOOPBACK, **fields):
        body = {"content": content, "model": model, **fields}
        return ok(self.post(f"conversations/{chat}/messages", json=body))

    def messages(self, chat, **query):
        return ok(self.get(f"conversations/{chat}/messages", params=query))["results"]

    def message(self, message_id):
        return ok(self.get(f"messages/{message_id}"))

    def wait_for(self, message_id, check):
        """Return the stored message once it passes the check."""
        return eventually(lambda: check(message := self.message(message_id)) and message)

    def decide(self, call, decision):
        return self.post(f"tool-calls/{call['id']}/decision", json={"decision": decision})

    def close(self):
        for socket in self._sockets:
            socket.close()
        super().close()


def signed_in(url, username, password):
    """A client with a session cookie, as the sign-in form gives one."""
    browser = httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False)
    browser.get("/login")
    form = {
        "login": username,
        "password": password,
        "csrfmiddlewaretoken": browser.cookies["switchboard_csrf"],
    }
    browser.sign_in_response = browser.post("/login", data=form)
    return browser
