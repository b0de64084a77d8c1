"""What a sidecar's tool adds to a turn: `python -m tests.benchmarks.sidecar [--turns 500]`.

The model and the sidecar note the time, which all processes share. The gap runs from the model's call to its
next request, less the sidecar's own work. Part of that is what any extra round costs: ending one request to
the model and sending the next. So after each turn, a second process makes two rounds through the same
pipeline with nothing between them, and the median of its gaps is subtracted.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from subprocess import PIPE

import aiohttp
from aiohttp import web

from tests.support.model import frame
from tests.support.model_wires import ChatCompletions
from tests.support.packages import write_package
from tests.support.server import Server

WARM_UP = 30
GAP, BARE_GAP = "the gap, with a tool call", "the gap of a bare extra round"
TOOL = {"name": "stamp", "parameters": {"type": "object"}, "read_only": True}
SIDECAR = """
import os, time
from aiohttp import web
from standardwebhooks.webhooks import Webhook

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])

async def receive(request):
    arrived = time.monotonic()
    webhook.verify(await request.read(), dict(request.headers))
    return web.json_response({"result": [arrived, time.monotonic()]})

app = web.Application()
app.router.add_post("/", receive)
web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, access_log=None)
"""
BARE_ROUNDS = """
import sys, uvloop
from chat import pipeline
from chat.parts import Text
from chat.providers import catalog
from chat.providers.types import Entry, Prompt
from switchboard.accounts.auth import Caller
from switchboard.accounts.models import User
from tools.protocol import ToolSpec

async def main(caller):
    model, tools = await catalog.resolve(caller.user_id, "bench/caller"), [ToolSpec("stamp", "", {})]
    for _ in sys.stdin:
        for text in ("Go", "Again"):
            prompt = Prompt("", [Entry("user", [Text(text=text)])], tools)
            async with pipeline.generate(caller, model, prompt) as generation:
                [event async for event in generation]
        print(flush=True)

uvloop.run(main(Caller(User.objects.get().pk)))
"""


class Model:
    """Calls the tool, and then answers."""

    def __init__(self):
        self.called_at = 0.0
        self.seconds = defaultdict(list)

    async def answer(self, request):
        arrived = time.monotonic()
        body = await request.json()
        if not body.get("messages"):  # which is how a new provider's key is tried
            return web.json_response({"error": {"message": "No messages."}}, status=400)
        wire, last = ChatCompletions(body), body["messages"][-1]
        if last["content"] != "Go":
            self._note(last["content"], arrived)
            step = wire.say("Done.", False)
        else:
            step = wire.call("call_1", "stamp", "{}")
        content = b"".join(map(frame, [*wire.begin(), *step, *wire.end()]))
        self.called_at = time.monotonic()
        return web.Response(body=content, content_type="text/event-stream")

    async def list_models(self, request):
        return web.json_response({"object": "list", "data": [{"id": "caller"}]})

    def _note(self, result, arrived):
        if result == "Again":
            self.seconds[BARE_GAP].append(arrived - self.called_at)
            return
        began, ended = json.loads(result)
        self.seconds[GAP].append(arrived - self.called_at - (ended - began))
        self.seconds["  until the sidecar has the call"].append(began - self.called_at)
        self.seconds["  until the model has the result"].append(arrived - ended)


def start_server(folder, model_url):
    server = Server(folder / "server")
    fields = {"tier": "sidecar", "entry": "python main.py", "tools": [TOOL], "files": {"main.py": SIDECAR}}
    server.run("install_extension", write_package(folder, **fields))
    server.run("add_provider", "bench", "--kind", "openai", "--base-url", model_url)
    token = server.run("create_token", "bench", "--create-user").stdout.strip()
    return server.start(), token


async def take_turns(server, token, model, turns):
    command = [*server.program, "shell", "--verbosity", "0", "--command", BARE_ROUNDS]
    bare = await asyncio.create_subprocess_exec(*command, env=server.environment, stdin=PIPE, stdout=PIPE)
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(f"{server.url}/api/v1/", headers=headers, raise_for_status=True) as http:
        for number in range(WARM_UP + turns):
            if number == WARM_UP:
                model.seconds.clear()
            chat = await (await http.post("conversations", json={})).json()
            body = {"content": "Go", "model": "bench/caller"}
            answer = await (await http.post(f"conversations/{chat['id']}/messages", json=body)).json()
            assert answer["content"] == "Done.", answer
            bare.stdin.write(b"\n")
            assert await bare.stdout.readline()
    bare.terminate()
    await bare.wait()


async def measure(folder, turns):
    model, app = Model(), web.Application()
    app.add_routes([web.post("/v1/chat/completions", model.answer), web.get("/v1/models", model.list_models)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    server, token = await asyncio.to_thread(
        start_server, folder, f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
    )
    try:
        await take_turns(server, token, model, turns)
    finally:
        server.stop()
        await runner.cleanup()
    return model.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500)
    with tempfile.TemporaryDirectory() as folder:
        seconds = asyncio.run(measure(Path(folder), parser.parse_args().turns))
    print(f"{'In ms':36}{'p10':>8}{'median':>8}{'p90':>8}")
    for name, samples in seconds.items():
        deciles = statistics.quantiles(samples, n=10)
        print(f"{name:36}" + "".join(f"{deciles[index] * 1000:8.2f}" for index in (0, 4, 8)))
    added = statistics.median(seconds[GAP]) - statistics.median(seconds[BARE_GAP])
    print(f"A sidecar's tool adds {added * 1000:.2f} ms to a turn. The target is under 3 ms.")


if __name__ == "__main__":
    main()
