"""`bulk_create` in two steps. Its work is mostly Python's, which should not be done under SQLite's lock."""

from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from chat.models import Message

_FIELDS = [field for field in Message._meta.concrete_fields if field.name != "position"]
_STORED_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)


class Insertion:
    def __init__(self, messages: Sequence[Message]) -> None:
        self._messages = messages
        self._connection = connections[DEFAULT_DB_ALIAS]
        self._columns = [self._column(field) for field in _FIELDS]

    def _column(self, field: models.Field[Any, Any]) -> list[Any]:
        values = [getattr(message, field.attname) for message in self._messages]
        if isinstance(field, _STORED_AS_THEY_ARE):
            return values
        return [
            None if value is None else field.get_db_prep_save(value, self._connection) for value in values
        ]

    def run(self) -> None:
        """Only the messages' positions may have changed since."""
        quoted = self._connection.ops.quote_name
        names = [quoted(name) for name in ("position", *(str(field.column) for field in _FIELDS))]
        table, marks = quoted(Message._meta.db_table), ", ".join(["%s"] * len(names))
        rows = list(zip([message.position for message in self._messages], *self._columns, strict=True))
        with self._connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks})", rows)
