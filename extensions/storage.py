"""`storage:user`: an extension's own keys, kept on the server for one user."""

from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.utils.translation import gettext as _

from extensions import personal, registry
from extensions.models import Extension, StoredValue
from switchboard.accounts.models import User
from switchboard.core import bus, jsonio
from switchboard.core.errors import Conflict, Invalid, TooLarge

MAX_KEYS = 2000
MAX_KEY_LENGTH = 200
MAX_BYTES = 10 << 20


def _values_of(user: User, extension_id: str) -> tuple[Extension, QuerySet[StoredValue]]:
    running = registry.running_named(user.pk, extension_id)
    running.require("storage:user")
    return running.extension, StoredValue.objects.filter(user=user, extension=running.extension)


def read(user: User, extension_id: str) -> jsonio.JsonObject:
    _unused, values = _values_of(user, extension_id)
    return {key: orjson.loads(value) for key, value in values.values_list("key", "value_json")}


@transaction.atomic
def write(
    user: User, extension_id: str, changes: dict[str, Any], *, writer: str, revisions: dict[str, str | None]
) -> None:
    """`writer` lets a tab know its own write when it hears of it."""
    if revisions:
        _check_revisions(user, extension_id, revisions)
    change(user, extension_id, changes)
    changed = {"id": extension_id, "values": changes, "writer": writer}
    bus.tell_user_on_commit(user.pk, "extension.storage", changed)


def _check_revisions(user: User, extension_id: str, expected: dict[str, str | None]) -> None:
    _unused, values = _values_of(user, extension_id)
    personal.lock(user)
    found = dict.fromkeys(expected)
    for key, text in values.filter(key__in=expected).values_list("key", "value_json"):
        if isinstance(value := orjson.loads(text), dict):
            found[key] = value.get("revision")
    if found != expected:
        raise Conflict(_("The record has changed since it was read."))


def get(user_id: UUID, extension: Extension, key: str) -> Any:
    stored = StoredValue.objects.filter(user=user_id, extension=extension, key=key).first()
    return orjson.loads(stored.value_json) if stored else None


def keys(user_id: UUID, extension: Extension) -> list[str]:
    return sorted(StoredValue.objects.filter(user=user_id, extension=extension).values_list("key", flat=True))


@transaction.atomic
def add(user: User, extension: Extension, key: str, amount: float) -> float:
    """Under the lock, so that turns running side by side lose no count."""
    personal.lock(user)
    total = sum_of(get(user.pk, extension, key), amount)
    change(user, extension.slug, {key: total})
    return total


def sum_of(stored: Any, amount: float) -> float:
    if not isinstance(stored, int | float | None) or abs(total := (stored or 0) + amount) >= 2**63:
        raise Invalid(_("Only a number can be added to, and it must stay below 2 to the power of 63."))
    return total


def change(user: User, extension_id: str, changes: dict[str, Any]) -> None:
    change_for(user, _values_of(user, extension_id)[0], changes)


@transaction.atomic
def change_for(user: User, extension: Extension, changes: dict[str, Any]) -> None:
    """All or none. A null removes its key."""
    if not all(0 < len(key) <= MAX_KEY_LENGTH for key in changes):
        raise Invalid(_("A key has 1 to {limit} characters.").format(limit=MAX_KEY_LENGTH))
    too_much = TooLarge(
        _("An extension may keep {limit:,} keys and {size} MiB for each user.").format(
            limit=MAX_KEYS, size=MAX_BYTES >> 20
        )
    )
    if len(changes) > 2 * MAX_KEYS:
        raise too_much
    personal.lock(user)
    values = StoredValue.objects.filter(user=user, extension=extension)
    values.filter(key__in=changes).delete()
    texts = {key: jsonio.dumps(value) for key, value in changes.items() if value is not None}
    sizes = {key: len(text.encode()) for key, text in texts.items()}
    kept = values.aggregate(keys=Count("pk"), size=Sum("size", default=0))
    if kept["keys"] + len(texts) > MAX_KEYS or kept["size"] + sum(sizes.values()) > MAX_BYTES:
        raise too_much
    StoredValue.objects.bulk_create(
        StoredValue(user=user, extension=extension, key=key, value_json=text, size=sizes[key])
        for key, text in texts.items()
    )
