"""The web-search sidecar. It uses nothing of the server but the protocol."""

import os

from aiohttp import web
from fetching import Failure
from pages import page_text, read_page
from searching import web_search
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

TOOLS = {"web_search": web_search, "read_page": read_page, "page_text": page_text}

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])


async def receive(request: web.Request) -> web.Response:
    try:
        message = webhook.verify(await request.read(), dict(request.headers))
    except WebhookVerificationError as error:
        return web.json_response({"error": str(error)}, status=401)
    if message["type"] != "tool.call":
        return web.json_response({})
    call = message["data"]
    try:
        return web.json_response(await TOOLS[call["tool"]](call))
    except Failure as failure:
        # The server shows a failing status to the admin too.
        return web.json_response({"error": str(failure)}, status=502 if failure.concerns_admin else 200)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/", receive)
    web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, handler_cancellation=True)
