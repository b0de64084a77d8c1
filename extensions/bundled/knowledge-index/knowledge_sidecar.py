"""The Knowledge sidecar. It uses nothing of the server but the protocol."""

import os

from aiohttp import web
from callback import Failure, open_session
from standardwebhooks.webhooks import Webhook, WebhookVerificationError
from toolset import index_status, search_knowledge

TOOLS = {"search_knowledge": search_knowledge, "index_status": index_status}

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
        return web.json_response({"result": await TOOLS[call["tool"]](call)})
    except Failure as failure:
        return web.json_response({"error": str(failure)})


if __name__ == "__main__":
    app = web.Application()
    app.cleanup_ctx.append(open_session)
    app.router.add_post("/", receive)
    web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, handler_cancellation=True)
