"""Encryption at rest for keys that the server must be able to read again."""

import base64
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from switchboard.core.errors import SwitchboardError


class UnreadableSecret(SwitchboardError):
    code = "unreadable_secret"
    status = 503
    message = (
        "A stored key cannot be decrypted, because secret_key in the data folder has changed. "
        "An admin must restore that file or enter the key again."
    )


@cache
def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("secrets", "", algorithm="sha256").digest()))


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        raise UnreadableSecret from None
