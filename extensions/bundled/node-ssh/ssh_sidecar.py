"""The SSH sidecar. It uses nothing of the server but the protocol."""

import os
from importlib.util import find_spec

from aiohttp import web
from inventory import Failure
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["SWITCHBOARD_SIGNING_SECRET"])


async def receive(request: web.Request) -> web.Response:
    try:
        message = webhook.verify(await request.read(), dict(request.headers))
    except WebhookVerificationError as error:
        return web.json_response({"error": str(error)}, status=401)
    if message["type"] != "tool.call":
        return web.json_response({})
    if not find_spec("asyncssh"):
        return web.json_response({"error": "Install the server's ssh extra: pip install 'asyncssh[bcrypt]'"})
    from operations import perform

    try:
        return web.json_response({"result": await perform(message["data"])})
    except Failure as failure:
        return web.json_response({"error": str(failure)})


if __name__ == "__main__":
    app = web.Application()
    app.router.add_post("/", receive)
    web.run_app(app, path=os.environ["SWITCHBOARD_SOCKET"], print=None, handler_cancellation=True)
