"""Who is calling: a bearer token or the session cookie, on views, streams and sockets alike."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from switchboard.accounts import limits
from switchboard.accounts.models import ApiToken, User
from switchboard.accounts.tokens import digest_of, live_token
from switchboard.core import config, db
from switchboard.core.errors import Forbidden, NotAuthenticated

Scope = Mapping[str, Any]

# The gate puts a Caller in the scope under this key, once a sidecar's token has passed it.
# Anywhere that it has not, that token is simply unknown.
ACTING_FOR = "sidecar_acts_for"

_tokens = config.Cached(live_token)


@dataclass(frozen=True, slots=True)
class Caller:
    user_id: UUID
    token_id: UUID | None = None
    # A digest of the session's key.
    session: str | None = None
    # The extension whose hook is calling back.
    hook_of: str | None = None
    # The hash that the session was checked against. A new password ends the session.
    password: str | None = field(default=None, repr=False)


async def authenticate(scope: Scope) -> Caller:
    """Identify the caller, and count the request towards their limit."""
    with limits.counting_wrong_tokens(scope):
        caller = await identify(scope)
    limits.count_user(caller.user_id)
    return caller


async def identify(scope: Scope) -> Caller:
    """Identify the caller of a consumer, and refuse a request that another site made their browser send."""
    if caller := scope.get(ACTING_FOR):
        return cast(Caller, caller)
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    if scope["type"] == "websocket":
        _require_own_origin(headers)
    if digest := _bearer_digest(headers.get(b"authorization", "")):
        token = _whole(await _tokens.get(digest))
        return Caller(token.user_id, token_id=token.pk)
    return await db.read(_session_caller, scope)


async def authenticate_for_mcp(scope: Scope) -> Caller:
    """By a token of either kind, and never by a cookie."""
    if not (digest := _bearer_digest(dict(scope["headers"]).get(b"authorization", b"").decode("latin-1"))):
        raise NotAuthenticated(_("Send an API token as 'Authorization: Bearer TOKEN'."))
    with limits.counting_wrong_tokens(scope):
        token = await _tokens.get(digest)
    limits.count_user(token.user_id)
    return Caller(token.user_id, token_id=token.pk)


def _whole(token: ApiToken) -> ApiToken:
    if token.is_mcp_only:
        raise Forbidden(_("This token is only for /mcp."))
    return token


def bearer_in(header: str) -> str | None:
    scheme, _separator, secret = header.partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _bearer_digest(header: str) -> str | None:
    return None if (secret := bearer_in(header)) is None else digest_of(secret)


def _require_own_origin(headers: dict[bytes, str]) -> None:
    origin = headers.get(b"origin")
    if origin is None or origin in settings.CSRF_TRUSTED_ORIGINS:
        return
    if urlsplit(origin).netloc != headers.get(b"host"):
        raise Forbidden(_("Pages on other sites may not open this socket."))


def _session_caller(scope: Scope) -> Caller:
    request = ASGIRequest({"method": "GET", **scope}, io.BytesIO())
    key = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
    request.session = SessionStore(key)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise NotAuthenticated
    try:
        authentication.SessionAuthentication().enforce_csrf(cast(Request, request))
    except exceptions.PermissionDenied as refusal:
        raise Forbidden(str(refusal.detail)) from None
    return Caller(user.pk, session=digest_of(key), password=user.password)


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken | None] | None:
        scope = getattr(request, "scope", {})
        if caller := scope.get(ACTING_FOR):
            return User.objects.get(pk=caller.user_id), None
        if digest := _bearer_digest(request.headers.get("Authorization", "")):
            with limits.counting_wrong_tokens(scope):
                token = _whole(live_token(digest))
            return token.user, token
        return None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class IsAdmin(permissions.BasePermission):
    message = gettext_lazy("Only an admin may do this.")

    def has_permission(self, request: Request, view: Any) -> bool:
        return request.user.is_superuser


def require_admin(caller: Caller) -> User:
    """`IsAdmin`, for what is not a view."""
    if not (admin := User.objects.filter(pk=caller.user_id, is_superuser=True).first()):
        raise Forbidden(str(IsAdmin.message))
    return admin


def user_of(request: Any) -> User:
    """The user of a request that has passed a sign-in check."""
    return cast(User, request.user)
