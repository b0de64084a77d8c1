"""One user's index, in a SQLite file of its own. All of it can be made again from their documents."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from callback import Document
from passages import keywords_of, spans_of, terms_of

# A change to the schema, the passages or their terms needs a higher number, which starts the index afresh.
FORMAT = 1
SCHEMA = """
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, revision TEXT, name TEXT,
    passages INTEGER, embedded INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, start INTEGER, stop INTEGER, text TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(
    words, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
CREATE TABLE IF NOT EXISTS vectors (first INTEGER PRIMARY KEY, dimensions INTEGER, rows BLOB);
CREATE TABLE IF NOT EXISTS model (name TEXT, changes INTEGER);
INSERT INTO model SELECT '', 0 WHERE NOT EXISTS (SELECT 1 FROM model);
COMMIT;
"""
# A passage's id is its document's number, followed by this many bits for its place there.
PLACE_BITS = 20
OF_DOCUMENT = f"BETWEEN :number << {PLACE_BITS} AND ((:number + 1) << {PLACE_BITS}) - 1"
# Ranking reads every passage that holds a keyword, so the commonest are left out past this many.
MOST_MATCHES = 20_000
MOST_KEYWORDS = 100

# By passage id. Higher is better.
Scores = dict[int, float]


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    revision: str
    passages: int
    embedded: int


@dataclass(frozen=True, slots=True)
class Passage:
    document: str
    start: int
    stop: int
    text: str


def _titled(name: str, text: str) -> str:
    return f"{name}\n{text}"


class Store:
    """Each method has a connection of its own, so that any thread or process may call it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"index-{FORMAT}.sqlite3"

    def create(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        for file in self.path.parent.glob("index-*"):
            if not file.name.startswith(self.path.name):
                file.unlink(missing_ok=True)
        with self.reading() as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(SCHEMA)

    def reading(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=60, isolation_level=None))

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as db, db:
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; BEGIN IMMEDIATE;")
            yield db

    def entries(self) -> dict[str, Entry]:
        with self.reading() as db:
            rows = db.execute("SELECT id, number, revision, passages, embedded FROM documents")
            return {id: Entry(*fields) for id, *fields in rows}

    def add(self, document: Document, text: str) -> None:
        spans = list(spans_of(text))
        with self._writing() as db:
            added = db.execute(
                "INSERT OR IGNORE INTO documents (id, revision, name, passages) VALUES (?, ?, ?, ?)",
                (document.id, document.revision, document.name, len(spans)),
            )
            if not (added.rowcount and added.lastrowid):
                return
            numbered = enumerate(spans, added.lastrowid << PLACE_BITS)
            rows = [(id, start, stop, text[start:stop]) for id, (start, stop) in numbered]
            db.executemany("INSERT INTO passages VALUES (?, ?, ?, ?)", rows)
            terms = ((id, terms_of(_titled(document.name, passage))) for id, _, _, passage in rows)
            db.executemany("INSERT INTO terms (rowid, words) VALUES (?, ?)", terms)

    def keep_only(self, documents: Mapping[str, Document]) -> None:
        stale = [
            {"number": entry.number}
            for id, entry in self.entries().items()
            if id not in documents or documents[id].revision != entry.revision
        ]
        if not stale:
            return
        with self._writing() as db:
            for which in stale:
                terms = [(id, terms_of(text)) for id, text in _titled_passages(db, which["number"])]
                db.executemany("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", terms)
                db.execute(f"DELETE FROM passages WHERE id {OF_DOCUMENT}", which)
                db.execute(f"DELETE FROM vectors WHERE first {OF_DOCUMENT}", which)
                db.execute("DELETE FROM documents WHERE number = :number", which)
            # Until its segments are merged, the index still holds the deleted words.
            db.execute("INSERT INTO terms (terms) VALUES ('optimize')")
            db.execute("UPDATE model SET changes = changes + 1")

    def adopt(self, model: str) -> None:
        """Another model's vectors mean nothing beside this one's."""
        with self.reading() as db:
            if db.execute("SELECT name FROM model").fetchone() == (model,):
                return
        with self._writing() as db:
            if db.execute("UPDATE model SET name = ? WHERE name != ?", (model, model)).rowcount:
                _drop_vectors(db)

    def drop_vectors(self) -> None:
        with self._writing() as db:
            _drop_vectors(db)

    def unembedded(self, number: int, most: int) -> list[tuple[int, str]]:
        with self.reading() as db:
            done = db.execute("SELECT embedded FROM documents WHERE number = ?", (number,)).fetchone()
            return _titled_passages(db, number, done[0], most) if done else []

    def add_vectors(self, model: str, first: int, dimensions: int, rows: bytes) -> bool:
        """For the passages from `first` on. Return whether the index is still that model's."""
        number, place = divmod(first, 1 << PLACE_BITS)
        with self._writing() as db:
            if db.execute("SELECT name FROM model").fetchone() != (model,):
                return False
            if db.execute("SELECT dimensions FROM vectors LIMIT 1").fetchone() not in (None, (dimensions,)):
                _drop_vectors(db)
            advance = "UPDATE documents SET embedded = embedded + ? WHERE number = ? AND embedded = ?"
            if db.execute(advance, (len(rows) // dimensions, number, place)).rowcount:
                db.execute("INSERT INTO vectors VALUES (?, ?, ?)", (first, dimensions, rows))
                db.execute("UPDATE model SET changes = changes + 1")
            return True

    def matching(self, query: str, numbers: Collection[int], most: int) -> Scores:
        """By BM25, among the documents with these numbers."""
        among = f"terms MATCH ? AND rowid >> {PLACE_BITS} IN (SELECT value FROM json_each(?))"
        ranked = f"SELECT rowid, -bm25(terms) AS score FROM terms WHERE {among} ORDER BY score DESC LIMIT ?"
        counted = f"SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT {MOST_MATCHES})"
        phrases = [f'"{word}"' for word in keywords_of(query)[:MOST_KEYWORDS]]
        with self.reading() as db:
            counts = sorted((db.execute(counted, (each,)).fetchone()[0], each) for each in phrases)
            within_reach, total = [], 0
            for count, phrase in counts:
                if count and (total := total + count) <= MOST_MATCHES:
                    within_reach.append(phrase)
            # A small collection may hold only the words that are common in the rest.
            for chosen in dict.fromkeys(" OR ".join(each) for each in (within_reach, phrases) if each):
                if scores := dict(db.execute(ranked, (chosen, json.dumps(list(numbers)), most))):
                    return scores
            return {}

    def passages(self, ids: Sequence[int]) -> list[Passage]:
        query = f"""SELECT documents.id, start, stop, text FROM passages
            JOIN documents ON number = passages.id >> {PLACE_BITS} WHERE passages.id = ?"""
        with self.reading() as db:
            return [Passage(*row) for id in ids for row in db.execute(query, (id,))]


def _titled_passages(
    db: sqlite3.Connection, number: int, skip: int = 0, most: int = -1
) -> list[tuple[int, str]]:
    rows = db.execute(
        f"""SELECT passages.id, name, text FROM passages JOIN documents ON number = :number
        WHERE passages.id {OF_DOCUMENT} ORDER BY passages.id LIMIT :most OFFSET :skip""",
        {"number": number, "skip": skip, "most": most},
    )
    return [(id, _titled(name, text)) for id, name, text in rows]


def _drop_vectors(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM vectors")
    db.execute("UPDATE documents SET embedded = 0")
    db.execute("UPDATE model SET changes = changes + 1")
