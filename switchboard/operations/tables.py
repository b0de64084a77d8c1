"""A database's rows as lines of JSON, which load into either kind of database."""

import base64
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import orjson
from django.apps.registry import Apps
from django.db import connection, models, transaction
from django.db.models.functions import Cast

Table = type[models.Model]

ROWS_AT_ONCE = 500
# What belongs to a running process, and what can be worked out again.
LEFT_OUT = {
    "tools.Offer",
    "chat.Hold",
    "chat.Import",
    "chat.SearchChange",
    "chat.SearchEntry",
    "chat.SearchVolume",
    "chat.UsageDay",
}


def tables_in(apps: Apps) -> list[Table]:
    return [
        table for table in apps.get_models(include_auto_created=True) if table._meta.label not in LEFT_OUT
    ]


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment, and holds up no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # Not atomic(), which here begins by taking the write lock.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield


def dump(table: Table, target: IO[bytes]) -> int:
    """The first line names the columns."""
    fields = table._meta.local_concrete_fields
    target.write(orjson.dumps([field.attname for field in fields]) + b"\n")
    columns = [
        Cast(field.attname, models.TextField()) if _is_text(field) else field.attname for field in fields
    ]
    count = 0
    for row in table._base_manager.order_by().values_list(*columns).iterator(ROWS_AT_ONCE):
        target.write(orjson.dumps(row, _plain, orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count


def load(table: Table, lines: Iterable[bytes]) -> int:
    """Without the models, which would stamp new times and send signals."""
    rows = map(orjson.loads, lines)
    by_name = {field.attname: field for field in table._meta.local_concrete_fields}
    fields = [by_name[name] for name in next(rows)]
    readers, quoted = [_reader(field) for field in fields], connection.ops.quote_name
    columns = ", ".join(quoted(str(field.column)) for field in fields)
    insert = (
        f"INSERT INTO {quoted(table._meta.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    )
    count = 0
    with connection.cursor() as cursor:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            values = [
                [None if value is None else read(value) for read, value in zip(readers, row, strict=True)]
                for row in batch
            ]
            cursor.executemany(insert, values)
            count += len(batch)
    return count


def _is_text(field: models.Field[Any, Any]) -> bool:
    """Such a column goes as it is stored, whatever its field would make of it."""
    return field.get_internal_type() == "TextField"


def _plain(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _reader(field: models.Field[Any, Any]) -> Callable[[Any], Any]:
    if _is_text(field):
        return str
    # `connection` is a proxy, and slow to look through for every value.
    database = transaction.get_connection()
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
