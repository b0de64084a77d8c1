"""Rows by the million, made inside SQLite. For functions that `Bench.inside` calls."""

import time

from tests.support.server import eventually

ROWS_PER_COMMIT = 50_000


def key(kind, number="n"):
    """SQL for a UUID that is scattered like a random one, and the same for the same kind and number."""
    return f"printf('%08x%08x%016x', ({number}) * 2654435761 % 4294967296, {kind}, {number})"


def ago(days):
    return f"strftime('%Y-%m-%d %H:%M:%f', julianday('now') - ({days})) || '001'"


def id_of(username):
    return f"(SELECT id FROM accounts_user WHERE username = '{username}')"


def fill(label, count, **given):
    """Each given column is SQL, in which `n` counts from 0. The others get their defaults."""
    from django.apps import apps
    from django.db import connection

    table = apps.get_model(label)._meta
    defaults = {
        field.column: field.get_db_prep_save(field.get_default(), connection)
        for field in table.concrete_fields
        if field.column not in given and not field.primary_key
    }
    columns = ", ".join(f'"{column}"' for column in (*given, *defaults))
    values = ", ".join([*given.values(), *"?" * len(defaults)])
    statement = f"""
        WITH RECURSIVE numbers(n) AS (SELECT ? UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?)
        INSERT INTO {table.db_table} ({columns}) SELECT {values} FROM numbers
    """
    connection.cursor().execute("PRAGMA cache_size = -500000")
    for first in range(0, count, ROWS_PER_COMMIT):
        last = min(first + ROWS_PER_COMMIT, count)
        connection.connection.execute(statement, [first, last, *defaults.values()])
        # The server polls for the lock, ten times a second.
        time.sleep(0.11)


def fill_messages(count, *, per_chat, chat):
    """Chats of one branch, with 600 characters a message. Search is not told of them."""
    from chat.models import SearchChange

    noted = SearchChange.objects.order_by("pk").last()
    fill(
        "chat.Message",
        count,
        id=key(1),
        parent_id=f"iif(n % {per_chat}, {key(1, 'n - 1')}, NULL)",
        conversation_id=chat,
        position=f"n % {per_chat}",
        role="iif(n % 2, 'assistant', 'user')",
        status="'complete'",
        parts=f"json_array(json_object('type', 'text', 'text', n || '{' Some words.' * 50}'))",
    )
    SearchChange.objects.filter(pk__gt=noted.pk if noted else 0).delete()


def erase(conditions):
    """Make these chats due in the trash, and return the milliseconds until the server has erased them."""
    from django.utils import timezone

    from chat import trash
    from chat.models import Conversation

    ids = list(Conversation.with_deleted.filter(**conditions).values_list("pk", flat=True))
    assert ids
    started = time.perf_counter()
    for first in range(0, len(ids), 500):
        some = Conversation.with_deleted.filter(pk__in=ids[first : first + 500])
        some.update(deleted_at=timezone.now() - trash.KEPT_FOR)
        time.sleep(0.02)
    eventually(lambda: not trash.due().exists(), 300)
    return (time.perf_counter() - started) * 1000
