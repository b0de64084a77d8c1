"""Records: an extension's large values for one user, read one at a time and written only on a condition."""

import re
import secrets
from collections.abc import Iterator
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.utils.translation import gettext as _

from extensions import personal, registry
from extensions.models import Extension, StoredRecord
from switchboard.accounts.models import User
from switchboard.core import jsonio
from switchboard.core.errors import Conflict, Invalid, InvalidJson, NotFound, TooLarge

KEY = re.compile(r"\w[\w.:-]{0,199}", re.ASCII)
MAX_RECORDS = 10_000
MAX_SUMMARY_BYTES = 1000
MAX_RECORD_BYTES = 8 << 20
MAX_BYTES = 100 << 20
ENTRY_FIELDS = ("key", "revision", "summary_json", "size")


def _extension_of(user: User, extension_id: str) -> Extension:
    running = registry.running_named(user.pk, extension_id)
    running.require("storage:user")
    return running.extension


def _kept(user: User, extension: Extension) -> QuerySet[StoredRecord]:
    return StoredRecord.objects.filter(user=user, extension=extension).order_by("key")


def _entry(key: str, revision: str, summary_json: str, size: int) -> jsonio.JsonObject:
    return {"key": key, "revision": revision, "summary": orjson.loads(summary_json), "size": size}


def entries(user: User, extension_id: str, prefix: str) -> list[jsonio.JsonObject]:
    found = _kept(user, _extension_of(user, extension_id)).filter(key__startswith=prefix)
    # SQLite's LIKE ignores case.
    return [_entry(*row) for row in found.values_list(*ENTRY_FIELDS) if row[0].startswith(prefix)]


def read(user: User, extension_id: str, key: str) -> jsonio.JsonObject:
    found = _kept(user, _extension_of(user, extension_id)).filter(key=_checked(key))
    if not (row := found.values_list("value_json", *ENTRY_FIELDS).first()):
        raise NotFound("record")
    return {**_entry(*row[1:]), "value": orjson.loads(row[0])}


@transaction.atomic
def write(user: User, extension_id: str, key: str, value: Any, *, summary: Any, revision: str | None) -> str:
    """`revision` is the one to replace, or None for a new key. Return the new one."""
    extension = _extension_of(user, extension_id)
    personal.lock(user)
    present = _kept(user, extension).filter(key=_checked(key))
    if present.values_list("revision", flat=True).first() != revision:
        raise Conflict(_("The record has changed since it was read."))
    present.delete()
    record = _new(user, extension, key, value, summary)
    _add(user, extension, [record])
    return record.revision


def remove(user: User, extension_id: str, key: str) -> None:
    _kept(user, _extension_of(user, extension_id)).filter(key=_checked(key)).delete()


def exported(user: User, extension: Extension) -> Iterator[bytes]:
    """A line of JSON for each."""
    for record in _kept(user, extension).iterator(10):
        fields = f'"key":"{record.key}","summary":{record.summary_json},"value":{record.value_json}'
        yield f"{{{fields}}}\n".encode()


@transaction.atomic
def restore(user: User, extension: Extension, lines: bytes) -> bool:
    """Add those that the user does not have here. Return whether there were any."""
    personal.lock(user)
    present = set(_kept(user, extension).values_list("key", flat=True))
    try:
        new = {
            given["key"]: _new(user, extension, _checked(given["key"]), given["value"], given["summary"])
            for given in map(orjson.loads, lines.splitlines())
            if given["key"] not in present
        }
    except ValueError, TypeError, KeyError:
        raise InvalidJson(_("Its records are damaged.")) from None
    _add(user, extension, list(new.values()))
    return bool(new)


def _checked(key: str) -> str:
    if not KEY.fullmatch(key):
        raise Invalid(_("A record's key is up to 200 letters, digits and, after the first, any of _ . : -"))
    return key


def _new(user: User, extension: Extension, key: str, value: Any, summary: Any) -> StoredRecord:
    # Random, so that a key that was removed and written again never repeats a revision.
    record = StoredRecord(user=user, extension=extension, key=key, revision=secrets.token_hex(8))
    record.value_json, record.summary_json = jsonio.dumps(value), jsonio.dumps(summary)
    record.size = len(record.value_json.encode())
    if record.size > MAX_RECORD_BYTES or len(record.summary_json.encode()) > MAX_SUMMARY_BYTES:
        raise TooLarge(_("A record may have 8 MiB, and its summary 1,000 bytes."))
    return record


def _add(user: User, extension: Extension, new: list[StoredRecord]) -> None:
    kept = _kept(user, extension).aggregate(count=Count("pk"), size=Sum("size", default=0))
    if kept["count"] + len(new) > MAX_RECORDS or kept["size"] + sum(each.size for each in new) > MAX_BYTES:
        raise TooLarge(_("An extension may keep 10,000 records and 100 MiB for each user."))
    StoredRecord.objects.bulk_create(new)
