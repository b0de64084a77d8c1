"""Sends what stays open to Channels consumers, and everything else to Django."""

from typing import Any

from channels.routing import URLRouter
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

django_application = get_asgi_application()

from chat.api import turns  # noqa: E402
from chat.gateway import routing as gateway  # noqa: E402
from switchboard.consumers import EventsConsumer  # noqa: E402


async def refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await receive()
    await send({"type": "websocket.close"})


def _router(*routes: Any, otherwise: Any) -> URLRouter:
    return URLRouter([*routes, re_path("", otherwise)])


sockets = _router(path("ws/events", EventsConsumer.as_asgi()), otherwise=refuse_socket)
posts = _router(*gateway.urlpatterns, *turns.urlpatterns, otherwise=django_application)
other_requests = _router(*gateway.urlpatterns, otherwise=django_application)


async def application(scope: Any, receive: Any, send: Any) -> None:
    # Some proxies pass the prefix on, and some strip it.
    prefix = settings.BASE_PATH
    if scope["path"] == prefix:
        scope["path"] += "/"
    elif not scope["path"].startswith(f"{prefix}/"):
        scope["path"] = f"{prefix}/{scope['path'].removeprefix('/')}"
    scope["root_path"] = prefix
    router = (
        sockets if scope["type"] == "websocket" else posts if scope["method"] == "POST" else other_requests
    )
    await router(scope, receive, send)
