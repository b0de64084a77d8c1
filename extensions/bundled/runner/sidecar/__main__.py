"""The runner sidecar. It uses nothing of the server but the protocol."""

import asyncio
import base64
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from aiohttp import web
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from .layers import Layers, Refusal
from .sandbox import Limits, check_installed
from .watching import run_command

RUNS_AT_ONCE = 2

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])
layers = Layers(Path(tempfile.mkdtemp()))
turns = asyncio.Semaphore(RUNS_AT_ONCE)
# Each user's one run: its id, and what stops it.
runs: dict[str, tuple[str, asyncio.Event]] = {}


async def store(user: str, args: dict[str, Any], _: dict[str, Any]) -> object:
    layers.append(user, args["layer"], args["offset"], base64.b64decode(args["base64"]), args["last"])
    return {}


async def run(user: str, args: dict[str, Any], settings: dict[str, Any]) -> object:
    check_installed()
    if missing := [name for name in args["layers"] if not layers.has(user, name)]:
        return {"missing": missing}
    if user in runs:
        raise Refusal("Another command of yours is still running.")
    runs[user] = (args["id"], stopping := asyncio.Event())
    try:
        with ExitStack() as stack:
            files = [stack.enter_context(layers.open(user, name)) for name in args["layers"]]
            async with turns:
                return await run_command(
                    args["command"], files, args["removed"], Limits.of(settings), stopping
                )
    finally:
        del runs[user]


async def stop(user: str, args: dict[str, Any], _: dict[str, Any]) -> object:
    if user in runs and runs[user][0] == args["id"]:
        runs[user][1].set()
    return {}


TOOLS = {"store": store, "run": run, "stop": stop}


async def receive(request: web.Request) -> web.Response:
    try:
        message = webhook.verify(await request.read(), dict(request.headers))
    except WebhookVerificationError as error:
        return web.json_response({"error": str(error)}, status=401)
    if message["type"] != "tool.call":
        return web.json_response({})
    call = message["data"]
    try:
        result = await TOOLS[call["tool"]](call["user"]["id"], call["args"], call["settings"])
    except Refusal as refusal:
        return web.json_response({"error": str(refusal)})
    return web.json_response({"result": result})


if __name__ == "__main__":
    app = web.Application(client_max_size=16 << 20)
    app.router.add_post("/", receive)
    web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, handler_cancellation=True)
