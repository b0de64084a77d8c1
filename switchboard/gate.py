"""`ctx.api`: the page marks an extension's requests, and the server lets through only what is open to it."""

from typing import Any

from extensions import permissions, registry
from extensions.errors import MissingPermission
from switchboard.accounts.auth import authenticate
from switchboard.core import db
from switchboard.core.errors import Forbidden

HEADER = b"x-switchboard-extension"

# Any route that is not here is closed to extensions. Each names what it needs beside `api:`.
# Whatever answers with part of a chat needs `chat:read`, even if it is there to write.
OPEN_ROUTES = {
    "GET /api/v1/me": (),
    "GET /api/v1/models": (),
    "GET /api/v1/conversations": ("chat:read",),
    "GET /api/v1/conversations/{id}": ("chat:read",),
    "GET /api/v1/conversations/{id}/messages": ("chat:read",),
    "GET /api/v1/conversations/{id}/usage": ("chat:read",),
    "GET /api/v1/messages/{id}": ("chat:read",),
    "POST /api/v1/conversations": ("chat:send",),
    "PATCH /api/v1/conversations/{id}": ("chat:send", "chat:read"),
    "POST /api/v1/conversations/{id}/messages": ("chat:send", "chat:read"),
    "POST /api/v1/messages/{id}/retry": ("chat:send", "chat:read"),
    "POST /api/v1/messages/{id}/stop": ("chat:send", "chat:read"),
    "GET /v1/models": (),
}


async def admit(scope: Any, path: str) -> None:
    """Raise unless the request is nobody's but the user's, or its extension may make it."""
    if not (marks := [value for name, value in scope["headers"] if name == HEADER]):
        return
    method, extension_id = scope.get("method", "GET"), b",".join(marks).decode("latin-1")
    caller = await authenticate(scope)
    running = await db.read(registry.running_named, caller.user_id, extension_id)
    route = next((each for each in OPEN_ROUTES if permissions.route_matches(each, method, path)), None)
    if route is None:
        raise Forbidden(f"{method} {path} is closed to extensions.")
    if not permissions.allows_route(running.manifest.permissions, method, path):
        raise MissingPermission(extension_id, f"api:{route}")
    for permission in OPEN_ROUTES[route]:
        running.require(permission)
