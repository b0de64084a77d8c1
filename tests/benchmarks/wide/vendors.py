"""Providers of every kind for the wide benchmark, and the doors that a request to one can take.

They read a request without parsing it, and their replies are made beforehand, so the time is the server's.
"""

import json
import random
from collections import deque
from contextlib import closing, contextmanager

from aiohttp import web

from tests.chat.providers.wires import WIRES
from tests.support.client import ok
from tests.support.model import frame

PATHS = {
    "openai": "/v1/chat/completions",
    "responses": "/v1/responses",
    "anthropic": "/v1/messages",
    "commandcode": "/provider/v1/chat/completions",
    "commandcode-private": "/alpha/generate",
    "claude-code": "/v1/messages",
}
WORDS = [
    "the",
    "build",
    "fails",
    "on",
    '"main"',
    "since",
    "naïve",
    "retries",
    "—",
    "重试",
    "—",
    "hide",
    "a",
    "timeout,",
    "see",
    "{log:",
    "[1,",
    "2]}\n",
]


def prose(characters, seed=0):
    """With quotes, brackets and several scripts, none of which is free in JSON."""
    return " ".join(random.Random(seed).choices(WORDS, k=characters // 3))[:characters]


class Vendor:
    def __init__(self, kind, models=None):
        self.kind, self.received, self._replies = kind, b"", deque()
        self.server = WIRES[kind].server()
        self.server.models = models or WIRES[kind].models
        self.server._answer = self._answer
        self.server.start()

    def join(self, admin, name=None):
        form = {"name": name or self.kind, "base_url": self.server.url, "api_key": self.server.key}
        added = ok(admin.post("admin/providers", json=form | WIRES[self.kind].form))
        self.id, self.model = added["id"], added["models"][0]

    def reply(self, chunks=("Done.",), calls=()):
        wire = self.server.WIRES[PATHS[self.kind]]({"model": self.model})
        frames = [*wire.begin(), *(each for chunk in chunks for each in wire.say(chunk, False))]
        for number, (name, arguments) in enumerate(calls):
            frames += wire.call(f"call_{number}", name, json.dumps(arguments))
        return b"".join(map(frame, [*frames, *wire.end()]))

    def plays(self, *replies):
        """In turn, and then from the first again."""
        self._replies = deque(replies)

    async def _answer(self, request):
        self.received = await request.read()
        if not self._replies:  # which is how a new provider's key is tried
            return web.json_response({"error": {"message": "No messages."}}, status=400)
        self._replies.rotate(-1)
        return web.Response(body=self._replies[-1], content_type="text/event-stream")

    def close(self):
        self.server.close()


@contextmanager
def vendor_for(bench, kind):
    with closing(Vendor(kind)) as vendor:
        vendor.join(bench.admin)
        vendor.plays(vendor.reply())
        # The first request loads the kind's library, which is no part of any figure here.
        rest_turn(bench, vendor, "Hello")
        yield vendor


def rest_turn(bench, vendor, content, chat=None, **fields):
    answer = bench.user.ask(chat or bench.user.new_chat(), content, vendor.model, **fields)
    assert answer["status"] == "complete", answer["error"]
    return answer


def socket_turn(socket, vendor, content, **fields):
    answer = socket.ending(socket.ask(content, vendor.model, **fields))
    assert answer["status"] == "complete", answer["error"]
    return answer


def v1_request(bench, route, expect=b"Done.", **body):
    """Returns the work to time, so that writing the body is no part of it."""
    content = json.dumps(body).encode()

    def post():
        response = bench.user.post(f"{bench.user.url}/v1/{route}", content=content)
        assert expect in response.raise_for_status().content, response.content[:500]

    return post
