"""Lets through only what is open to an extension, known by a sidecar's token or the page's mark."""

from typing import Any

from extensions import permissions, registry
from extensions.errors import MissingPermission
from extensions.runtimes.sidecar import tokens
from switchboard.accounts.auth import ACTING_FOR, Caller, bearer_in, identify
from switchboard.core import db
from switchboard.core.errors import Forbidden
from switchboard.sockets.sidecars import TOKEN

HEADER = b"x-switchboard-extension"
# In place of a method. No HTTP method has a space.
SOCKET = "A socket at"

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
    "GET /api/v1/search": ("chat:read",),
    "GET /api/v1/files/{id}": ("chat:read",),
    "GET /api/v1/files/{id}/text": ("chat:read",),
    "POST /api/v1/conversations": ("chat:send",),
    "PATCH /api/v1/conversations/{id}": ("chat:send", "chat:read"),
    "POST /api/v1/conversations/{id}/messages": ("chat:send", "chat:read"),
    "POST /api/v1/messages/{id}/retry": ("chat:send", "chat:read"),
    "POST /api/v1/messages/{id}/stop": ("chat:send", "chat:read"),
    "GET /api/v1/provider-accounts": (),
    "GET /api/v1/provider-accounts/{id}": (),
    "POST /api/v1/web-searches": (),
    "GET /v1/models": (),
    "POST /v1/chat/completions": ("chat:complete",),
    "POST /v1/embeddings": ("chat:complete",),
}
# Open to any sidecar's token, because each event is authorised in turn.
BUS_ROUTES = ("POST /api/v1/events", f"{SOCKET} /ws/events")


async def admit(scope: Any, path: str) -> None:
    """Raise unless the request is nobody's but the user's, or its extension may make it."""
    method = scope.get("method", SOCKET)
    if token := _sidecar_token(scope):
        installed = await tokens.holder_of(token)
        if f"{method} {path}" not in BUS_ROUTES and not _reads_records_of_dependency(installed, method, path):
            _require_open(installed, method, path)
        scope[TOKEN] = token
        if method != SOCKET:
            hook_of = None if token.call else installed.manifest.id
            scope[ACTING_FOR] = Caller(token.user_id, token.api_token_id, hook_of=hook_of)
    elif marks := [value for name, value in scope["headers"] if name == HEADER]:
        caller, extension_id = await identify(scope), b",".join(marks).decode("latin-1")
        _require_open(await db.read(registry.running_named, caller.user_id, extension_id), method, path)


def _sidecar_token(scope: Any) -> tokens.Token | None:
    for name, value in scope["headers"]:
        if name == b"authorization":
            secret = bearer_in(value.decode("latin-1"))
            if secret and secret.startswith(tokens.PREFIX):
                return tokens.read(secret)
    return None


def _reads_records_of_dependency(sidecar: registry.Installed, method: str, path: str) -> bool:
    """The permission must name that dependency, so that the admin who approves it sees whose they are."""
    routes = [f"GET /api/v1/extensions/{each}/records" for each in sidecar.manifest.dependencies]
    return any(
        permissions.route_matches(pattern, method, path)
        for route in routes
        for pattern in (route, f"{route}/{{key}}")
        if f"api:{pattern}" in sidecar.manifest.permissions
    )


def _require_open(running: registry.Installed, method: str, path: str) -> None:
    route = next((each for each in OPEN_ROUTES if permissions.route_matches(each, method, path)), None)
    if route is None:
        raise Forbidden(f"{method} {path} is closed to extensions.")
    if not permissions.allows_route(running.manifest.permissions, method, path):
        raise MissingPermission(running.manifest.id, f"api:{route}")
    for permission in OPEN_ROUTES[route]:
        running.require(permission)
