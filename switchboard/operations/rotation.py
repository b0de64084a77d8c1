"""Replaces the secret key. Until every secret is encrypted anew the old key stays, so a crash loses none."""

from typing import Any

from cryptography.fernet import InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db import transaction

from switchboard.core import datadir, peers, secrets
from switchboard.core.errors import Conflict, Invalid
from switchboard.operations import stored_secrets


def rotate() -> tuple[int, int]:
    """Return the number of secrets under the new key, and of those that no key could read."""
    if not datadir.claim(settings.DATA_DIR / "serve.lock") or peers.others():
        raise Conflict("Stop every server first: one that is running would go on using the old key.")
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    if settings.IS_SECRET_KEY_GIVEN and len(keys) == 1:
        raise Invalid("Set SWITCHBOARD_SECRET_KEY to NEW,OLD for this command, and to NEW afterwards.")
    readable, unreadable = stored_secrets.count(apps)
    if unreadable and not readable:
        raise Invalid(
            "Nothing was changed, since the old key reads none of the stored secrets. "
            "Check SWITCHBOARD_SECRET_KEY and SWITCHBOARD_DATA_DIR, and keep the key that the server uses."
        )
    if settings.IS_SECRET_KEY_GIVEN:
        return _encrypt_anew(keys), unreadable
    keys.insert(0, datadir.new_secret_key())
    datadir.write_secret_keys(settings.DATA_DIR, keys)
    count = _encrypt_anew(keys)
    datadir.write_secret_keys(settings.DATA_DIR, keys[:1])
    return count, unreadable


@transaction.atomic
def _encrypt_anew(keys: list[str]) -> int:
    cipher, count = secrets.cipher_for(*keys), 0
    for table, column in stored_secrets.columns_in(apps):
        rows = table._base_manager
        for pk, stored in list(rows.values_list("pk", column)):
            found: list[str] = []
            if (renewed := _renewed(stored, cipher, found)) != stored:
                rows.filter(pk=pk).update(**{column: renewed})
            count += len(found)
    return count


def _renewed(value: Any, cipher: MultiFernet, found: list[str]) -> Any:
    """A column holds one secret, or JSON with secrets anywhere in it."""
    match value:
        case dict():
            return {name: _renewed(inner, cipher, found) for name, inner in value.items()}
        case list():
            return [_renewed(inner, cipher, found) for inner in value]
        case str() if value.isascii():
            try:
                found.append(cipher.rotate(value).decode())
            except InvalidToken:
                return value
            return found[-1]
    return value
