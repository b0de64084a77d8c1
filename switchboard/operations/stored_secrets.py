"""Finds the encrypted values in the database."""

from collections.abc import Iterator
from typing import Any

from cryptography.fernet import InvalidToken
from django.apps.registry import Apps
from django.conf import settings

from switchboard.core import secrets
from switchboard.operations import tables

# Fernet's version byte and the top of its timestamp, in base64.
PREFIX = "gAAAAA"


def columns_in(apps: Apps) -> Iterator[tuple[tables.Table, str]]:
    """An earlier release's database may not have them all."""
    for table in tables.tables_in(apps):
        for field in table._meta.local_concrete_fields:
            if (table._meta.label, field.name) in settings.ENCRYPTED_COLUMNS:
                yield table, field.name


def count(apps: Apps) -> tuple[int, int]:
    """How many this process's secret keys can read, and how many they cannot."""
    cipher = secrets.cipher_for(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    readable = unreadable = 0
    for table, column in columns_in(apps):
        for secret in _within(list(table._base_manager.values_list(column, flat=True))):
            try:
                cipher.decrypt(secret)
                readable += 1
            except InvalidToken:
                unreadable += 1
    return readable, unreadable


def _within(value: Any) -> Iterator[str]:
    match value:
        case dict() | list():
            for inner in value.values() if isinstance(value, dict) else value:
                yield from _within(inner)
        case str() if value.startswith(PREFIX) and value.isascii():
            yield value
