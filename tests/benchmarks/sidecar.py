"""What a sidecar's tool adds to a turn: `python -m tests.benchmarks.sidecar [--turns 500]`.

The model and the sidecar note the time, which all processes share. From the end of the model's call to the
arrival of its next request, all but the sidecar's own work is counted. That is an upper bound, since it
includes ending one request to the model and preparing the next, which any extra round costs.
A call to an unknown tool, which the server answers by itself, is measured in turn with it.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import aiohttp
from aiohttp import web

from tests.support.model import frame
from tests.support.model_wires import ChatCompletions
from tests.support.packages import write_package
from tests.support.server import Server

WARM_UP = 30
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


class Model:
    """Calls the tool that the user's message names."""

    def __init__(self):
        self.called_at = 0.0
        self.seconds = defaultdict(list)

    async def answer(self, request):
        arrived = time.monotonic()
        body = await request.json()
        if not body.get("messages"):  # which is how a new provider's key is tried
            return web.json_response({"error": {"message": "No messages."}}, status=400)
        wire, last = ChatCompletions(body), body["messages"][-1]
        if last["role"] == "tool":
            self._note(last["content"], arrived)
            step = wire.say("Done.", False)
        else:
            step = wire.call("call_1", last["content"], "{}")
        content = b"".join(map(frame, [*wire.begin(), *step, *wire.end()]))
        self.called_at = time.monotonic()
        return web.Response(body=content, content_type="text/event-stream")

    async def list_models(self, request):
        return web.json_response({"object": "list", "data": [{"id": "caller"}]})

    def _note(self, result, arrived):
        if "no tool named unknown" in result:
            self.seconds["a call to an unknown tool"].append(arrived - self.called_at)
            return
        began, ended = json.loads(result)
        self.seconds["a sidecar's tool"].append(arrived - self.called_at - (ended - began))
        self.seconds["  until the sidecar has the call"].append(began - self.called_at)
        self.seconds["  until the model has the result"].append(arrived - ended)


def start_server(folder, model_url):
    server = Server(folder / "server")
    fields = {"tier": "sidecar", "entry": "python main.py", "tools": [TOOL], "files": {"main.py": SIDECAR}}
    server.run("install_extension", write_package(folder, **fields))
    server.run("add_provider", "bench", "--kind", "openai", "--base-url", model_url)
    token = server.run("create_token", "bench", "--create-user").stdout.strip()
    return server.start(), token


async def take_turns(url, token, model, turns):
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.ClientSession(f"{url}/api/v1/", headers=headers, raise_for_status=True) as http:
        for number in range(WARM_UP + turns):
            if number == WARM_UP:
                model.seconds.clear()
            for tool in ("stamp", "unknown"):
                chat = await (await http.post("conversations", json={})).json()
                body = {"content": tool, "model": "bench/caller"}
                answer = await (await http.post(f"conversations/{chat['id']}/messages", json=body)).json()
                assert answer["content"] == "Done.", answer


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
        await take_turns(server.url, token, model, turns)
    finally:
        server.stop()
        await runner.cleanup()
    return model.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500)
    with tempfile.TemporaryDirectory() as folder:
        seconds = asyncio.run(measure(Path(folder), parser.parse_args().turns))
    print(f"{'Added to a turn, in ms':36}{'p10':>8}{'median':>8}{'p90':>8}")
    for name, samples in seconds.items():
        deciles = statistics.quantiles(samples, n=10)
        print(f"{name:36}" + "".join(f"{deciles[index] * 1000:8.2f}" for index in (0, 4, 8)))


if __name__ == "__main__":
    main()
