"""Encryption at rest for keys that the server must be able to read again, and their masking."""

import base64
import json
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_noop

from switchboard.core.errors import SwitchboardError

MASK = "[secret]"


class UnreadableSecret(SwitchboardError):
    code = "unreadable_secret"
    status = 503
    message = gettext_noop(
        "A stored key cannot be decrypted, because secret_key in the data folder has changed. "
        "An admin must restore that file or enter the key again."
    )


def cipher_for(*keys: str) -> MultiFernet:
    """It encrypts with the first of these secret keys, and decrypts with any."""
    digests = (salted_hmac("secrets", "", key, algorithm="sha256").digest() for key in keys)
    return MultiFernet(Fernet(base64.urlsafe_b64encode(digest)) for digest in digests)


@cache
def _cipher() -> MultiFernet:
    return cipher_for(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        raise UnreadableSecret from None


def spellings(secrets: Iterable[str]) -> list[str]:
    """As programs quote them. The longest is first, since one may hold another."""
    forms = set[str]()
    for each in secrets:
        quoted = (json.dumps(each), json.dumps(each, ensure_ascii=False), repr(each))
        forms |= {each, quote(each, safe=""), *(form[1:-1] for form in quoted)}
    return sorted(forms, key=len, reverse=True)


def masked(text: str, secrets: Iterable[str]) -> str:
    for spelling in spellings(secrets):
        text = text.replace(spelling, MASK)
    return text
