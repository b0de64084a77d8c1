"""How often a user or an address may call. allauth has its own limits on signing in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from uuid import UUID

from allauth.core.internal.ratelimit import truncate_ip
from django.conf import settings
from django.utils.translation import gettext_noop
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from switchboard.core.errors import NotAuthenticated
from switchboard.core.rates import Limit

Scope = Mapping[str, Any]

_by_user = Limit(
    "user",
    settings.USER_REQUESTS_PER_MINUTE,
    gettext_noop("Too many requests from your account. Try again in {seconds} s."),
)
_by_address = Limit(
    "address",
    settings.ADDRESS_REQUESTS_PER_MINUTE,
    gettext_noop("Too many requests from your address. Try again in {seconds} s."),
)
_wrong_tokens = Limit(
    "wrong-token",
    settings.WRONG_TOKENS_PER_MINUTE,
    gettext_noop("Too many wrong API tokens from your address. Try again in {seconds} s."),
)
# One machine can use any address of its IPv6 network.
_network_of = lru_cache(4096)(truncate_ip)


def count_address(scope: Scope) -> None:
    _by_address.spend(_address(scope))


def count_user(user_id: UUID) -> None:
    _by_user.spend(user_id)


def count_frame(scope: Scope, user_id: UUID) -> None:
    # One that came by POST has been counted as a request.
    if scope["type"] == "websocket":
        count_address(scope)
        count_user(user_id)


@contextmanager
def counting_wrong_tokens(scope: Scope) -> Iterator[None]:
    """A right token always passes, or one forgotten script would shut out a whole office."""
    try:
        yield
    except NotAuthenticated:
        if any(name == b"authorization" for name, _ in scope.get("headers", ())):
            _wrong_tokens.spend(_address(scope))
        raise


def _address(scope: Scope) -> str:
    return _network_of(client[0]) if (client := scope.get("client")) else ""


class UserThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        if user_id := request.user.pk:
            count_user(user_id)
        return True
