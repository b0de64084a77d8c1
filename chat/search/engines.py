"""What differs between the databases: FTS5 on SQLite, and a GIN index on PostgreSQL.

Every term is stored with its volume's number in front. A lookup therefore reads one volume's postings,
however many messages this user and the others have.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any, Protocol

from django.db import connection

from chat.models import SearchEntry
from chat.search.text import Query, terms_in

# PostgreSQL holds 1 MB of terms for a text. That is its pairs and some 40,000 different words.
MOST_TERM_BYTES = 680_000
PAGES_PER_STEP = 100
ALL = 2**31 - 1


class Engine(Protocol):
    # SQL for whether an entry's text holds a given string.
    holds_substring: str

    def lock(self) -> None:
        """Keep other indexers out until the transaction ends."""

    def add(self, entries: Sequence[SearchEntry]) -> None: ...

    def remove(self, entries: Sequence[SearchEntry]) -> None: ...

    def matching(self, query: Query, volumes: Sequence[int], most: int = ALL) -> tuple[str, list[Any]]:
        """SQL for the ids of the entries that have the query's terms."""

    def scrub(self, *, is_first_step: bool) -> bool:
        """A short write towards leaving no trace of removed terms. Says whether more are needed."""

    def empty_log(self) -> None:
        """Drop the earlier versions of pages. Not in a transaction."""


def _terms(entry: SearchEntry) -> str:
    mark = f" {entry.volume_id}x"
    terms = mark + mark.join(terms_in(entry.folded_text))
    return terms.encode()[:MOST_TERM_BYTES].decode(errors="ignore").strip()


def _expression(
    query: Query, volumes: Sequence[int], *, term: str, prefix: str, both: str, either: str
) -> str:
    forms = [*((term, each) for each in query.terms), *((prefix, each) for each in query.prefixes)]
    return either.join(
        f"({both.join(form.format(f'{volume}x{each}') for form, each in forms)})" for volume in volumes
    )


class Sqlite:
    holds_substring = "instr(folded_text, %s) > 0"

    def lock(self) -> None:
        """There is one writer at a time."""

    def add(self, entries: Sequence[SearchEntry]) -> None:
        self._write("INSERT INTO chat_searchterms (rowid, terms) VALUES (%s, %s)", entries)

    def remove(self, entries: Sequence[SearchEntry]) -> None:
        # The table keeps no copy of the terms, so it has to be told them again.
        self._write(
            "INSERT INTO chat_searchterms (chat_searchterms, rowid, terms) VALUES ('delete', %s, %s)", entries
        )

    def _write(self, statement: str, entries: Sequence[SearchEntry]) -> None:
        # FTS5 starts a new segment whenever an id falls.
        rows = sorted((entry.pk, _terms(entry)) for entry in entries)
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)

    def matching(self, query: Query, volumes: Sequence[int], most: int = ALL) -> tuple[str, list[Any]]:
        expression = _expression(query, volumes, term='"{}"', prefix='"{}"*', both=" AND ", either=" OR ")
        return "SELECT rowid FROM chat_searchterms WHERE chat_searchterms MATCH %s LIMIT %s", [
            expression,
            most,
        ]

    def scrub(self, *, is_first_step: bool) -> bool:
        # FTS5 only notes a removal, and drops the term when all its segments are merged into one.
        # A negative count starts that merge, and a positive one goes on with it.
        pages = -PAGES_PER_STEP if is_first_step else PAGES_PER_STEP
        with connection.cursor() as cursor:
            before = connection.connection.total_changes
            cursor.execute(
                "INSERT INTO chat_searchterms (chat_searchterms, rank) VALUES ('merge', %s)", [pages]
            )
            return bool(connection.connection.total_changes - before > 1)

    def empty_log(self) -> None:
        # Writers wait while this waits for readers, so it soon gives up.
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0.2)) as impatient:
            impatient.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Postgresql:
    holds_substring = "strpos(folded_text, %s) > 0"

    def lock(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("LOCK TABLE chat_searchvolume IN EXCLUSIVE MODE")

    def add(self, entries: Sequence[SearchEntry]) -> None:
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO chat_searchterms VALUES (%s, array_to_tsvector(string_to_array(%s, ' ')))",
                [(entry.pk, _terms(entry)) for entry in entries],
            )

    def remove(self, entries: Sequence[SearchEntry]) -> None:
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM chat_searchterms WHERE id = ANY(%s)", [[each.pk for each in entries]])

    def matching(self, query: Query, volumes: Sequence[int], most: int = ALL) -> tuple[str, list[Any]]:
        expression = _expression(query, volumes, term="'{}'", prefix="'{}':*", both=" & ", either=" | ")
        # As an array, so that the planner cannot prefer to scan all entries.
        ids = "ARRAY(SELECT id FROM chat_searchterms WHERE terms @@ %s::tsquery)"
        return f"SELECT unnest({ids}) LIMIT %s", [expression, most]

    def scrub(self, *, is_first_step: bool) -> bool:
        """That is autovacuum's work."""
        return False

    def empty_log(self) -> None:
        """PostgreSQL recycles its own."""


engine: Engine = Sqlite() if connection.vendor == "sqlite" else Postgresql()
