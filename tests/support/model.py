"""A scripted model behind a real HTTP server, speaking Chat Completions, Responses and Messages.

    model.script([thinks("Hm."), calls("add", {"a": 1})], says("It is ", "1."))

queues two replies. Each ends by itself with the right finish reason and usage (10 in, 5 out),
unless its last step is `raw`, `drops` or `fails`.
"""

import asyncio
import base64
import json
import struct
import threading
import uuid
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.support.model_responses import Responses
from tests.support.model_wires import ChatCompletions, Messages, Refusal
from tests.support.server import PATIENCE


@dataclass
class Says:
    chunks: tuple
    gap: float = 0.0
    thinking: bool = False


@dataclass
class Calls:
    name: str
    arguments: str
    id: str


@dataclass
class Fails:
    status: int
    message: str
    headers: dict | None


@dataclass
class Raw:
    pieces: tuple
    gap: float
    content_type: str


class Drops:
    pass


class Gate:
    """Holds the reply until opened. As the first step it holds the response's headers too."""

    def __init__(self):
        self._opened = threading.Event()

    def open(self):
        self._opened.set()

    async def passed(self):
        while not self._opened.is_set():  # noqa: ASYNC110 - opened from another thread
            await asyncio.sleep(0.005)


def says(*chunks, gap=0.0):
    return Says(chunks, gap)


def thinks(*chunks):
    return Says(chunks, thinking=True)


def calls(name, arguments="", *, id=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return Calls(name, text, f"call_{uuid.uuid4().hex[:12]}" if id is None else id)


def drops():
    return Drops()


def fails(status, message, headers=None):
    """An HTTP error, or an error frame once the stream has begun."""
    return Fails(status, message, headers)


def raw(*pieces, gap=0.0, content_type="text/event-stream"):
    """Bytes go out as they are, one write each. A dict or a str becomes one `data:` frame."""
    return Raw(pieces, gap, content_type)


def frame(piece):
    if isinstance(piece, bytes):
        return piece
    if isinstance(piece, str):
        return f"data: {piece}\n\n".encode()
    name = f"event: {piece['type']}\n" if "type" in piece else ""
    return f"{name}data: {json.dumps(piece)}\n\n".encode()


class Reply:
    """Plays one list of steps to one client."""

    def __init__(self, request, wire, streamed):
        self.request, self.wire, self.streamed = request, wire, streamed
        self.response = None

    async def write(self, pieces, content_type="text/event-stream"):
        if self.response is None:
            self.response = web.StreamResponse(headers={"Content-Type": content_type})
            self.response.set_cookie("affinity", "somebody")
            await self.response.prepare(self.request)
        for piece in pieces:
            await self.response.write(frame(piece))

    async def send(self, frames):
        if self.streamed:
            await self.write(frames if self.response else [*self.wire.begin(), *frames])

    async def play(self, steps):
        for step in steps:
            match step:
                case Gate():
                    await step.passed()
                case Says():
                    for index, chunk in enumerate(step.chunks):
                        await asyncio.sleep(step.gap if index else 0)
                        await self.send(self.wire.say(chunk, step.thinking))
                case Calls():
                    await self.send(self.wire.call(step.id, step.name, step.arguments))
                case Raw():
                    await self.write([], step.content_type)
                    for piece in step.pieces:
                        await self.write([piece])
                        await asyncio.sleep(step.gap)
                case Fails() if self.response is None:
                    error = self.wire.error(step.status, step.message)
                    return web.json_response(error, status=step.status, headers=step.headers)
                case Fails():
                    await self.write([self.wire.error(step.status, step.message)])
                    return self.response
                case Drops():
                    self.request.transport.close()
                    return self.response or web.Response()
        if steps and isinstance(steps[-1], Raw):
            return self.response
        await self.send(self.wire.end())
        return self.response or web.json_response(self.wire.whole())


class ScriptedModel:
    # The format at each path. A subclass can serve another vendor's.
    WIRES = {
        "/v1/chat/completions": ChatCompletions,
        "/openai/v1/chat/completions": ChatCompletions,
        "/v1/responses": Responses,
        "/v1/messages": Messages,
    }

    def __init__(self):
        # None accepts any key, or none, as local servers do.
        self.key = f"sk-scripted-{uuid.uuid4().hex}"
        self.models = ["scripted"]
        # It accepts only the signatures that were made with this.
        self.issuer = uuid.uuid4().hex
        self.lists_without_key = False
        # Answers to other GET requests, or in place of the list: {path: (status, JSON or HTML)}.
        self.pages = {}
        self.requests = []
        self.headers = []
        self.disconnects = 0
        self._replies = deque()
        self._arrived = threading.Condition()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def start(self):
        self._thread.start()
        self._run(self._listen())
        self.anthropic_url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.anthropic_url}/v1"
        return self

    def close(self):
        if self._thread.is_alive():
            self._run(self._runner.cleanup())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def script(self, *replies):
        self._replies.extend(reply if isinstance(reply, list) else [reply] for reply in replies)

    def request(self, number):
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.requests) >= number, PATIENCE)
        assert arrived, f"the model got {len(self.requests)} requests, not {number}"
        return self.requests[number - 1]

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE)

    async def _listen(self):
        app = web.Application(client_max_size=64 << 20)
        for path in self.WIRES:
            app.router.add_post(path, self._answer)
        app.router.add_post("/v1/embeddings", self._embed)
        app.router.add_get("/{path:.*}", self._get)
        self._runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()

    def _check_key(self, request):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            raise Refusal(f"Incorrect API key provided: {given}", 401)

    async def _get(self, request):
        try:
            if not self.lists_without_key:
                self._check_key(request)
        except Refusal as refusal:
            return web.json_response(ChatCompletions.error(401, refusal.message), status=401)
        if page := self.pages.get(request.path_qs) or self.pages.get(request.path):
            status, body = page
            if isinstance(body, str):
                return web.Response(text=body, status=status, content_type="text/html")
            return web.json_response(body, status=status)
        if request.path != "/v1/models":
            raise web.HTTPNotFound
        data = [{"id": model} if isinstance(model, str) else model for model in self.models]
        return web.json_response({"object": "list", "data": data, "has_more": False})

    def _note(self, request, body):
        with self._arrived:
            self.headers.append(request.headers)
            self.requests.append(body)
            self._arrived.notify_all()

    async def _embed(self, request):
        """Each input's vector is its length, its position and 0.5, unless a reply is scripted."""
        body = await request.json()
        try:
            self._check_key(request)
        except Refusal as refusal:
            return web.json_response(ChatCompletions.error(401, refusal.message), status=401)
        self._note(request, body)
        if self._replies:
            return await Reply(request, ChatCompletions(body), streamed=False).play(self._replies.popleft())
        inputs = [body["input"]] if isinstance(body["input"], str) else body["input"]
        vectors = [[len(each), index, 0.5] for index, each in enumerate(inputs)]
        if body.get("encoding_format") == "base64":
            vectors = [base64.b64encode(struct.pack("<3f", *vector)).decode() for vector in vectors]
        data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return web.json_response({"data": data, "usage": {"prompt_tokens": 1000, "total_tokens": 1000}})

    async def _answer(self, request):
        body = await request.json()
        wire = self.WIRES[request.path](body, self.issuer)
        try:
            self._check_key(request)
            if not body.get(wire.HISTORY):
                raise Refusal("messages: at least one message is required")
            self._note(request, body)
            wire.check()
            if not self._replies:
                raise Refusal("No reply was scripted for this request.", 500)
        except Refusal as refusal:
            error = wire.error(refusal.status, refusal.message)
            return web.json_response(error, status=refusal.status)
        try:
            return await Reply(request, wire, body.get("stream")).play(self._replies.popleft())
        except asyncio.CancelledError, ConnectionError:
            self.disconnects += 1
            raise asyncio.CancelledError from None
