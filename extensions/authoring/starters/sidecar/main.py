"""A sidecar. The server starts it, and posts each request to it, signed.

To run it elsewhere, set PORT and SWITCHBOARD_SIGNING_SECRET, and make its URL the manifest's "entry".
"""

import os
from typing import Any

from aiohttp import web
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])


async def count_words(call: dict[str, Any]) -> dict[str, Any]:
    """Beside "args", a call has "settings", "secrets", "user", and a "token" for the "server"."""
    return {"result": {"words": len(call["args"]["text"].split())}}


TOOLS = {"count_words": count_words}


async def receive(request: web.Request) -> web.Response:
    try:
        message = webhook.verify(await request.read(), dict(request.headers))
    except WebhookVerificationError as error:
        return web.json_response({"error": str(error)}, status=401)
    if message["type"] == "tool.call":
        call = message["data"]
        return web.json_response(await TOOLS[call["tool"]](call))
    # To a health check this says "well", and to a hook "no objection".
    return web.json_response({})


if __name__ == "__main__":
    app = web.Application(client_max_size=64 << 20)
    app.router.add_post("/", receive)
    if path := os.environ.get("SWITCHBOARD_SOCKET"):
        web.run_app(app, path=path, print=None)
    else:
        web.run_app(app, port=int(os.environ["PORT"]), print=None)
