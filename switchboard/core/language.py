"""Whose language is spoken. Django keeps it per task, and a thread or a shared task must be told."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest, parse_cookie
from django.utils import translation

ENGLISH = "en"
MAX_HEADER_BYTES = 500


def asked_for(headers: Iterable[tuple[bytes, bytes]]) -> str:
    """The choice made in Settings, or else the browser's preference."""
    chosen, accepted = "", b""
    for name, value in headers:
        if name == b"accept-language":
            accepted = value
        elif name == b"cookie":
            chosen = parse_cookie(value.decode("latin-1")).get(settings.LANGUAGE_COOKIE_NAME, chosen)
    return _negotiated(chosen[:MAX_HEADER_BYTES], accepted[:MAX_HEADER_BYTES])


@lru_cache(256)
def _negotiated(chosen: str, accepted: bytes) -> str:
    request = HttpRequest()
    request.META["HTTP_ACCEPT_LANGUAGE"] = accepted.decode("latin-1")
    if chosen:
        request.COOKIES[settings.LANGUAGE_COOKIE_NAME] = chosen
    return translation.get_language_from_request(request)


def in_english() -> translation.override:
    """For words that a model reads, or that are kept for other users."""
    return translation.override(ENGLISH)


def carried[T](function: Callable[[], T]) -> Callable[[], T]:
    """The function, made to speak the present language on whichever thread runs it."""
    return translation.override(translation.get_language())(function)
