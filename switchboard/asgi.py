"""Sends what stays open to Channels consumers, and everything else to Django."""

from typing import Any

import django
from channels.routing import URLRouter
from django.conf import settings
from django.urls import re_path
from django.utils import translation

django.setup(set_prefix=False)

from switchboard import gate, routing  # noqa: E402
from switchboard.accounts import limits  # noqa: E402
from switchboard.core import crowds, language, lifetime, proxies  # noqa: E402
from switchboard.core.endpoint import Refusal  # noqa: E402
from switchboard.core.errors import SwitchboardError, Unavailable  # noqa: E402
from switchboard.core.handler import Views  # noqa: E402
from switchboard.sockets import sidecars  # noqa: E402

# Each has a thread.
MAX_VIEWS_AT_ONCE = 256
# More would only take turns at the interpreter, and make every stream wait behind them all.
BUSY_VIEWS, BUSY_SECONDS = 8, 0.05

django_application = crowds.Turnstile(crowds.Turnstile(Views(), MAX_VIEWS_AT_ONCE), BUSY_VIEWS, BUSY_SECONDS)


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _router(*routes: Any, otherwise: Any) -> URLRouter:
    return URLRouter([*routes, re_path("", otherwise)])


sockets = _router(*routing.sockets, otherwise=refuse_socket)
posts = _router(*routing.any_method, *routing.posts, otherwise=django_application)
other_requests = _router(*routing.any_method, otherwise=django_application)


def _path_below_prefix(path: str) -> str:
    """Some proxies pass the prefix on, and some strip it."""
    if f"{path}/".startswith(f"{settings.BASE_PATH}/"):
        path = path.removeprefix(settings.BASE_PATH)
    return f"/{path.removeprefix('/')}"


async def application(scope: Any, receive: Any, send: Any) -> None:
    path = _path_below_prefix(scope["path"])
    scope["root_path"], scope["path"] = settings.BASE_PATH, settings.BASE_PATH + path
    is_socket = scope["type"] == "websocket"
    handler: Any = sockets if is_socket else posts if scope["method"] == "POST" else other_requests
    proxies.unwrap(scope)
    # English too: a task may inherit the context of its connection's last request, which was another user's.
    translation.activate(language.asked_for(scope["headers"]))
    try:
        limits.count_address(scope)
        with limits.counting_wrong_tokens(scope):
            await gate.admit(scope, path)
        if lifetime.is_stopping() and sidecars.TOKEN not in scope:
            raise Unavailable
        if is_socket and sidecars.TOKEN in scope:
            handler = routing.sidecar_socket
    except SwitchboardError as error:
        handler = refuse_socket if is_socket else Refusal(error)
    await handler(scope, receive, send)
