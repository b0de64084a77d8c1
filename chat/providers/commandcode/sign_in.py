"""The vendor's browser sign-in: its page hands a new key to a listener on this machine's loopback."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from aiohttp import web
from django.utils.translation import gettext as _

from switchboard.core.errors import Conflict, Invalid

ORIGIN = "https://commandcode.ai"
PORTS = range(5959, 5969)
SECONDS = 120
MAX_BYTES = 10_000


class Listener:
    def __init__(self) -> None:
        self.state = secrets.token_urlsafe(32)
        self.key: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def preflight(self, request: web.Request) -> web.Response:
        headers = _cors(request)
        if headers and request.headers.get("Access-Control-Request-Private-Network") == "true":
            headers["Access-Control-Allow-Private-Network"] = "true"
        return web.Response(status=204, headers=headers)

    async def callback(self, request: web.Request) -> web.Response:
        is_form = request.content_type == "application/x-www-form-urlencoded"
        try:
            status = self._take(dict(await (request.post() if is_form else request.json())))
        except ValueError, TypeError, LookupError:
            status = 400
        if is_form and status == 200:
            # A form is the browser's own navigation, so a person reads this.
            return web.Response(text=_("You can close this tab and go back to Chat Switchboard."))
        return web.json_response({"success": status == 200}, status=status, headers=_cors(request))

    def _take(self, fields: dict[str, Any]) -> int:
        # A denial too, or any open page could end the attempt.
        if self.key.done() or not secrets.compare_digest(
            str(fields.get("state")).encode(), self.state.encode()
        ):
            return 403
        if fields.get("error"):
            said = str(fields.get("error_description") or fields["error"])[:300]
            self.key.set_exception(Invalid(_("The sign-in was turned down: {said}").format(said=said)))
        elif isinstance(key := fields.get("apiKey"), str) and key:
            self.key.set_result(key)
        else:
            return 400
        return 200


async def sign_in(show: Callable[[str], Awaitable[None]]) -> str:
    listener = Listener()
    app = web.Application(client_max_size=MAX_BYTES)
    app.add_routes([web.post("/callback", listener.callback), web.options("/callback", listener.preflight)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        callback = f"http://127.0.0.1:{await _listen(runner)}/callback"
        query = urlencode({"callback": callback, "state": listener.state, "mode": "redirect"})
        await show(f"{ORIGIN}/studio/auth/cli?{query}")
        return await asyncio.wait_for(listener.key, SECONDS)
    except TimeoutError:
        raise Invalid(
            _("No key came within two minutes. If the browser is not on the server's machine, paste a key.")
        ) from None
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner) -> int:
    for port in PORTS:
        with suppress(OSError):
            await web.TCPSite(runner, "127.0.0.1", port).start()
            return port
    raise Conflict(_("The ports 5959 to 5968 are all in use. Paste a key instead."))


def _cors(request: web.Request) -> dict[str, str]:
    if request.headers.get("Origin") != ORIGIN:
        return {}
    return {
        "Access-Control-Allow-Origin": ORIGIN,
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": "Content-Type",
    }
