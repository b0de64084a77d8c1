"""Triggers keep what is derived up to date, so that no writer has to know of it.

They are made after every `migrate`, since SQLite drops a table's triggers whenever a migration rebuilds it.
"""

from django.db import connection


def ensure_trigger(table: str, purpose: str, event: str, statements: str, when: str = "TRUE") -> None:
    """The statements run for each row, and each ends with a semicolon."""
    name = f"{table}_{purpose}_{event.split()[0].lower()}"
    timing = f"{name} AFTER {event} ON {table} FOR EACH ROW WHEN ({when})"
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {timing} BEGIN {statements} END")
            return
        cursor.execute(
            f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN {statements} RETURN NULL; END $$"
        )
        cursor.execute(f"CREATE OR REPLACE TRIGGER {timing} EXECUTE FUNCTION {name}()")
