"""Open WebUI's saved web chat. Like its page, a user posts a message and reads the answer from Socket.IO."""

import asyncio
import json
import time
import uuid
from contextlib import contextmanager

import aiohttp
import httpx2

from tests.benchmarks.load import Answer

URL = "http://127.0.0.1:18110"
PASSWORD = "bench-password"
ADMIN = {"email": "a@example.com", "password": PASSWORD}
QUICK_MODEL = "text-20-0"


class User:
    def __init__(self, http: aiohttp.ClientSession, token: str) -> None:
        self.http, self.token = http, token
        self.waiting: dict[str, tuple[Answer, asyncio.Event]] = {}

    async def connect(self) -> None:
        socket = await self.http.ws_connect(f"{URL}/ws/socket.io/?EIO=4&transport=websocket", max_msg_size=0)
        await socket.receive()
        await socket.send_str("40" + json.dumps({"token": self.token}))
        while not (frame := await socket.receive_str()).startswith("40"):
            pass
        self.session_id = json.loads(frame[2:])["sid"]
        self.reader = asyncio.create_task(self.read(socket))

    async def read(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        async for frame in socket:
            if frame.data == "2":
                await socket.send_str("3")
            elif frame.data.startswith('42["events"'):
                event = json.loads(frame.data[2:])[1]
                if event.get("message_id") in self.waiting:
                    answer, done = self.waiting[event["message_id"]]
                    data = event["data"].get("data") or {}
                    if data.get("type") == "response.output_text.delta":
                        answer.receive(data["delta"])
                    elif data.get("done"):
                        done.set()

    async def ask(self, model: str) -> Answer:
        message_id, question = str(uuid.uuid4()), {"role": "user", "content": "Hello"}
        answer, done = self.waiting[message_id] = Answer(), asyncio.Event()
        body = {
            "model": model,
            "stream": True,
            "messages": [question],
            "id": message_id,
            "parent_id": None,
            "session_id": self.session_id,
            "user_message": {**question, "id": str(uuid.uuid4()), "parentId": None},
        }
        await post(self.http, "/api/chat/completions", body, self.token)
        await done.wait()
        return answer


async def post(http: aiohttp.ClientSession, path: str, body: dict, token: str = "") -> dict:
    async with http.post(URL + path, json=body, headers={"Authorization": f"Bearer {token}"}) as response:
        response.raise_for_status()
        return await response.json()


async def admin_token(http: aiohttp.ClientSession) -> str:
    return (await post(http, "/api/v1/auths/signin", ADMIN))["token"]


async def web_chat(http: aiohttp.ClientSession, count: int):
    admin, users = await admin_token(http), []
    for _ in range(count):
        account = {
            "name": "u",
            "email": f"{uuid.uuid4().hex}@example.com",
            "password": PASSWORD,
            "role": "admin",
        }
        users.append(User(http, (await post(http, "/api/v1/auths/add", account, admin))["token"]))
        await users[-1].connect()
    return lambda number, model: users[number].ask(model)


@contextmanager
def admin_client():
    with httpx2.Client(base_url=f"{URL}/api/v1", timeout=1800, trust_env=False) as api:
        api.token = api.post("/auths/signin", json=ADMIN).raise_for_status().json()["token"]
        api.headers["Authorization"] = f"Bearer {api.token}"
        yield api


def chat_of(title, roles_and_texts):
    """As it stores and exports one."""
    messages, parent = {}, None
    fixed = {"timestamp": int(time.time()), "model": QUICK_MODEL, "models": [QUICK_MODEL], "done": True}
    for role, text in roles_and_texts:
        message = {
            "id": str(uuid.uuid4()),
            "parentId": parent,
            "childrenIds": [],
            "role": role,
            "content": text,
        }
        if parent:
            messages[parent]["childrenIds"].append(message["id"])
        messages[parent := message["id"]] = message | fixed
    history = {"messages": messages, "currentId": parent}
    return {"chat": {"title": title, "models": [QUICK_MODEL], "history": history}}
