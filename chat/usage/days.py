"""Keeps each `UsageDay` equal to the sum of its records, however they are written or deleted."""

from typing import Any

from django.db import connection, transaction

from chat.models import UsageDay
from chat.triggers import ensure_trigger

# Each column of a day, from a record called ROW.
_KEY = {
    "day": "substr(ROW.created_at, 1, 10)"
    if connection.vendor == "sqlite"
    else "(ROW.created_at AT TIME ZONE 'UTC')::date",
    "user_id": "ROW.user_id",
    "token_id": f"COALESCE(ROW.token_id, '{UsageDay.NO_TOKEN.hex}')",
    "model": "ROW.model",
}
_AMOUNTS = {
    "requests": "1",
    "input_tokens": "COALESCE(ROW.input_tokens, 0)",
    "output_tokens": "COALESCE(ROW.output_tokens, 0)",
    "cost": "COALESCE(ROW.cost, 0)",
    "unpriced": "CASE WHEN ROW.cost IS NULL THEN 1 ELSE 0 END",
    "estimated": "CASE WHEN ROW.is_estimated THEN 1 ELSE 0 END",
}
_INSERT = f"INSERT INTO chat_usageday ({', '.join([*_KEY, *_AMOUNTS])})"
_KEY_COLUMNS, _KEY_VALUES = ", ".join(_KEY), ", ".join(_KEY.values())


@transaction.atomic
def install_triggers(**_: Any) -> None:
    """Also adds up the records that came without them, from an earlier release or a backup."""
    if UsageDay._meta.db_table not in connection.introspection.table_names():
        return
    add = _counted("+").replace("ROW", "NEW")
    forget_if_empty = f"DELETE FROM chat_usageday WHERE ({_KEY_COLUMNS}) = ({_KEY_VALUES}) AND requests = 0;"
    take = (_counted("-") + forget_if_empty).replace("ROW", "OLD")
    for event, statements in {"INSERT": add, "UPDATE": add + take, "DELETE": take}.items():
        ensure_trigger("chat_usagerecord", "days", event, statements)
    if not UsageDay.objects.exists():
        sums = ", ".join(f"SUM({amount})" for amount in _AMOUNTS.values())
        everything = f"{_INSERT} SELECT {_KEY_VALUES}, {sums} FROM chat_usagerecord GROUP BY {_KEY_VALUES}"
        with connection.cursor() as cursor:
            cursor.execute(everything.replace("ROW", "chat_usagerecord"))


def _counted(sign: str) -> str:
    amounts = ", ".join(f"{sign}{amount}" for amount in _AMOUNTS.values())
    sums = {column: f"chat_usageday.{column} + excluded.{column}" for column in _AMOUNTS}
    # SQLite adds money as floats, whose errors would pile up.
    sums["cost"] = f"round({sums['cost']}, 10)"
    return (
        f"{_INSERT} VALUES ({_KEY_VALUES}, {amounts}) ON CONFLICT ({_KEY_COLUMNS})"
        f" DO UPDATE SET {', '.join(f'{column} = {value}' for column, value in sums.items())};"
    )
