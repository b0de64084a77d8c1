from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SQLITE = [
    "CREATE VIRTUAL TABLE chat_searchterms"
    " USING fts5(terms, content='', columnsize=0, detail=none, tokenize=ascii)",
]
POSTGRESQL = [
    "CREATE TABLE chat_searchterms (id bigint PRIMARY KEY, terms tsvector NOT NULL)",
    # A search makes many lookups, and each would scan a long list of pending entries.
    "CREATE INDEX search_terms ON chat_searchterms USING gin (terms) WITH (fastupdate = off)",
    """CREATE FUNCTION chat_note_search_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO chat_searchchange (source_id) VALUES (COALESCE(NEW.id, OLD.id));
        RETURN NULL;
    END $$""",
]
# The server works these off once it runs, so that an upgrade does not wait.
NOTE_EVERYTHING = [
    "INSERT INTO chat_searchchange (source_id) SELECT id FROM chat_conversation ORDER BY updated_at",
    "INSERT INTO chat_searchchange (source_id) SELECT id FROM chat_message ORDER BY created_at",
]


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in [*(SQLITE if editor.connection.vendor == "sqlite" else POSTGRESQL), *NOTE_EVERYTHING]:
        editor.execute(statement)


def drop_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.execute("DROP TABLE chat_searchterms")
    if editor.connection.vendor != "sqlite":
        editor.execute("DROP FUNCTION chat_note_search_change CASCADE")
        return
    for table in ("chat_message", "chat_conversation"):
        for event in ("insert", "update", "delete"):
            editor.execute(f"DROP TRIGGER IF EXISTS {table}_search_{event}")


class Migration(migrations.Migration):
    dependencies = [("chat", "0002_routing_files_and_filing")]

    operations = [migrations.RunPython(create_index, drop_index)]
