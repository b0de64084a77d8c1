"""A sidecar that does what its one tool, or the text that its hook sees, tells it to."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from standardwebhooks.webhooks import Webhook

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])
state = {"unwell_while": None, "heard": []}


async def act(request, data):
    args = data["args"]
    match args["do"]:
        case "echo":
            about = {"pid": os.getpid(), "environment": dict(os.environ), "folder": str(Path.cwd())}
            return web.json_response({"result": data | about | {"heard": state["heard"]}})
        case "answer":
            return web.Response(
                text=args["body"], status=args.get("status", 200), headers=args.get("headers")
            )
        case "later":
            state["heard"].append(data)
            return web.Response(status=202)
        case "hang":
            await asyncio.Future()
        case "freeze":
            time.sleep(3600)  # noqa: ASYNC251
        case "die":
            print("Dying with", data["secrets"], data["token"], os.environ, file=sys.stderr)
            print("Last words:", data["secrets"], file=sys.stderr)
            os._exit(3)
        case "babble":
            request.transport.write(b"\xff\x00 nothing like HTTP\r\n\r\n")
            request.transport.close()
        case "flood":
            response = web.StreamResponse()
            await response.prepare(request)
            with suppress(ConnectionError):
                for _ in range(1024):
                    await response.write(b" " * (1 << 20))
            return response
        case "sicken":
            state["unwell_while"] = Path(args["while"])
        case "dig in":
            asyncio.get_running_loop().remove_signal_handler(signal.SIGTERM)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            child = subprocess.Popen(["sleep", "600"])  # noqa: ASYNC220
            return web.json_response({"result": [os.getppid(), os.getpid(), child.pid]})
    return web.json_response({"result": "done"})


async def receive(request):
    message = webhook.verify(await request.read(), dict(request.headers))
    data = message["data"]
    match message["type"]:
        case "tool.call":
            return await act(request, data)
        case "hook" if data["fields"]["content"].startswith("answer "):
            return web.Response(text=data["fields"]["content"].removeprefix("answer "))
        case "hook" | "tool.cancel":
            state["heard"].append(data)
        case "health" if state["unwell_while"] and state["unwell_while"].exists():
            return web.json_response({"error": "The index is missing."}, status=503)
    return web.json_response({})


app = web.Application()
app.router.add_post("/{path:.*}", receive)
if path := os.environ.get("SWITCHBOARD_SOCKET"):
    web.run_app(app, path=path, print=None)
else:
    web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), print=None)
