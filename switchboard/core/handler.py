"""Django's ASGI handler, made to visit a thread once for each request, and to keep its threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBase
from django.middleware.security import SecurityMiddleware

from switchboard.core.assets import AssetsMiddleware

IDLE_THREADS = 8


class Views(ASGIHandler):
    # Cut into pieces, a whole reply would pass for a download, and wait for its reader uncounted.
    chunk_size = sys.maxsize

    def __init__(self) -> None:
        super().__init__()
        self._idle: list[ThreadPoolExecutor] = []
        self._view = sync_to_async(self.get_response)
        self._asset: Any = SecurityMiddleware(cast(Any, AssetsMiddleware(self._view)))

    def load_middleware(self, is_async: bool = False) -> None:
        """Every view is synchronous. Run asynchronously, each middleware would visit the thread twice."""
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        answer = self._asset if request.path.startswith(settings.STATIC_URL) else self._view
        return cast(HttpResponseBase, await answer(request))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # A new thread would need a new connection, for which SQLite reads the whole schema.
        thread = self._idle.pop() if self._idle else ThreadPoolExecutor(1, "view")
        is_free = False
        try:
            async with ThreadSensitiveContext(executor=thread):
                await self.handle(scope, receive, send)
            is_free = True
        finally:
            if is_free and len(self._idle) < IDLE_THREADS:
                self._idle.append(thread)
            else:
                thread.submit(connections.close_all)
                thread.shutdown(wait=False)

    async def send_response(self, response: Any, send: Any) -> None:
        await super().send_response(response, send)
        if not response.streaming:
            # It is part of a cycle, and the garbage collector counts objects, not bytes.
            response.content, response.data = b"", None
