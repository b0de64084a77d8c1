from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SQLITE = [
    "CREATE VIRTUAL TABLE chat_searchterms"
    " USING fts5(terms, content='', columnsize=0, detail=none, tokenize=ascii)",
]
POSTGRESQL = [
    "CREATE TABLE chat_searchterms (id bigint PRIMARY KEY, terms tsvector NOT NULL)",
    # A search makes many lookups, and each would scan a long list of pending entries.
    "CREATE INDEX search_terms ON chat_searchterms USING gin (terms) WITH (fastupdate = off)",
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
    is_sqlite = editor.connection.vendor == "sqlite"
    drop = "DROP TRIGGER IF EXISTS {}" if is_sqlite else "DROP FUNCTION IF EXISTS {} CASCADE"
    for watcher in ("chat_message_search", "chat_conversation_search", "chat_usagerecord_days"):
        for event in ("insert", "update", "delete"):
            editor.execute(drop.format(f"{watcher}_{event}"))


class Migration(migrations.Migration):
    dependencies = [("chat", "0002_routing_files_and_filing")]

    operations = [
        migrations.CreateModel(
            name="UsageDay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day",
                        "user_id",
                        "token_id",
                        "model",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("day", models.DateField()),
                ("user_id", models.UUIDField()),
                ("token_id", models.UUIDField()),
                ("model", models.TextField()),
                ("requests", models.BigIntegerField()),
                ("input_tokens", models.BigIntegerField()),
                ("output_tokens", models.BigIntegerField()),
                ("cost", models.DecimalField(decimal_places=10, max_digits=25)),
                ("unpriced", models.BigIntegerField()),
                ("estimated", models.BigIntegerField()),
            ],
            options={"indexes": [models.Index(fields=["user_id", "day"], name="usage_days_by_user")]},
        ),
        migrations.RunPython(create_index, drop_index),
    ]
