"""Caches of what admins configure, emptied in every process when any of it changes."""

from collections.abc import Callable, Hashable
from typing import Any

from django.db import models, transaction
from django.db.models.signals import m2m_changed, post_delete, post_save
from django.utils.translation import get_language

from switchboard.core import bus, db, language
from switchboard.core.errors import SwitchboardError
from switchboard.core.models import ConfigVersion

_epoch = object()
_seen_version: int | None = None


def epoch() -> object:
    """An object that is replaced whenever this process learns of a change."""
    return _epoch


class Cached[K: Hashable, V]:
    """Remembers what a database function returned, in English. An exception is not remembered."""

    def __init__(self, load: Callable[[K], V]) -> None:
        self._load = load
        self._epoch = _epoch
        self._values: dict[K, V] = {}

    async def get(self, key: K) -> V:
        if self._epoch is not _epoch:
            self._epoch, self._values = _epoch, {}
        # A value loaded across a change lands in the dictionary that the change discards.
        values = self._values
        if key not in values:
            try:
                with language.in_english():
                    values[key] = await db.read(self._load, key)
            except SwitchboardError as error:
                if error.status >= 500 or get_language() == language.ENGLISH:
                    raise
                # A refusal is for this caller alone, so have it worded again.
                return await db.read(self._load, key)
        return values[key]


def changed() -> None:
    """Call this in the transaction that changes configuration, unless `watch` sees the change."""
    if not ConfigVersion.objects.update(number=models.F("number") + 1):
        ConfigVersion.objects.get_or_create(pk=1, defaults={"number": 1})
    transaction.on_commit(_forget)


def watch(model: type[models.Model]) -> None:
    """Treat each save and delete of this model as a change. Bulk writes send no signal."""
    post_save.connect(_on_write, model)
    post_delete.connect(_on_write, model)


def watch_members(through: type[models.Model]) -> None:
    """The same, for a many-to-many field."""
    m2m_changed.connect(_on_write, through)


async def beat() -> None:
    """Notice changes, those of commands and other processes included, and tell this process's sockets."""
    global _seen_version
    version = await db.read(lambda: ConfigVersion.objects.values_list("number", flat=True).first())
    if version != _seen_version:
        _seen_version = version
        _forget()
        await bus.publish(bus.THIS_PROCESS, {"type": "config.changed"})


def _on_write(**_: Any) -> None:
    changed()


def _forget() -> None:
    global _epoch
    _epoch = object()
