"""A client that keeps a view of its chats by the documented rules alone, whatever befalls the server."""

import asyncio
import json
import uuid
from collections import Counter
from contextlib import suppress

import aiohttp

from tests.services.scale.support import MODEL

RESEND_SECONDS = 1.5
UNFINISHED = ("streaming", "awaiting_approval")


class Tab:
    def __init__(self, session, url, token, chance):
        self.session, self.url, self.chance = session, url, chance
        self.headers = {"Authorization": f"Bearer {token}"}
        self.view = {}
        self.acknowledged = {}
        self.runs = Counter()
        self.connections = 0
        self.socket = None
        self._news = asyncio.Condition()

    async def get(self, path, method="GET"):
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self.session.request(
                    method, f"{self.url}/api/v1/{path}", headers=self.headers
                ) as reply:
                    if reply.status != 503:
                        assert reply.ok, await reply.text()
                        return await reply.json()
            await asyncio.sleep(0.2)

    async def stay_connected(self):
        tools = [{"extension": name, "name": name} for name in ("quiet", "asking")]
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self.session.ws_connect(f"{self.url}/ws/events", headers=self.headers) as socket:
                    self.connections += 1
                    await socket.send_json({"event": "tool.offer", "data": {"tools": tools}})
                    self.socket = socket
                    async for frame in socket:
                        if frame.type == aiohttp.WSMsgType.TEXT:
                            await self._hear(**json.loads(frame.data))
            self.socket = None
            await asyncio.sleep(self.chance.uniform(0.05, 0.3))

    async def emit(self, event, **data):
        with suppress(aiohttp.ClientError, ConnectionError):
            if self.socket:
                await self.socket.send_json({"event": event, "data": data})

    async def take_turn(self, chat, text):
        question = str(uuid.uuid4())
        while question not in self.acknowledged:
            await self.emit("chat.message.send", id=question, conversation_id=chat, content=text, model=MODEL)
            if self.socket and self.chance.random() < 0.01:
                await self.socket.close()
            await self._until(lambda: question in self.acknowledged)
        answer = self.acknowledged[question]
        while (seen := self.view[answer])["status"] in UNFINISHED:
            if seen["status"] == "awaiting_approval":
                await self.emit("tool.decide", callId=seen["parts"][0]["id"], decision="once")
            if not await self._until(lambda seen=seen: self.view[answer] is not seen):
                self._see(await self.get(f"messages/{answer}"))

    async def _until(self, check):
        with suppress(TimeoutError):
            async with asyncio.timeout(RESEND_SECONDS), self._news:
                await self._news.wait_for(check)
        return check()

    async def _hear(self, event, data):
        if event == "chat.message.accepted":
            self.acknowledged[data["question"]["id"]] = data["answer"]["id"]
            self._see(data["question"])
            self._see(data["answer"])
        elif event in ("chat.message.updated", "chat.message.received"):
            self._see(data)
        elif event.startswith("tool.call."):
            self.runs[data["args"]["text"]] += 1
            return await self.emit(f"tool.result.{data['callId']}", callId=data["callId"], result="Ran")
        elif event == "error":
            assert data["code"] in ("unavailable", "conflict", "not_found"), data
        async with self._news:
            return self._news.notify_all()

    def _see(self, message):
        known = self.view.get(message["id"])
        if not known or message["revision"] > known["revision"]:
            self.view[message["id"]] = message
