"""Writes conversations in Switchboard's own format."""

import base64
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from chat.archive.records import (
    CONVERSATION_FORMAT,
    VERSION,
    ConversationRecord,
    MessageRecord,
    columns_of,
    seal_of,
)
from chat.models import Conversation, File
from switchboard.core import jsonio

MESSAGES_AT_ONCE = 200
RECORD_CHARACTERS = 2 << 20
MAX_EMBEDDED_BYTES = 20 << 20


def conversation_as_json(conversation: Conversation) -> Iterator[str]:
    """One JSON object, in pieces, with every branch and as many of its files as fit. It imports again."""
    yield _opening(conversation)
    for index, message in enumerate(_messages(conversation)):
        yield f",\n{message}" if index else f"\n{message}"
    yield '\n],"files":['
    room = MAX_EMBEDDED_BYTES
    for index, file in enumerate(_files(conversation)):
        fields = _file(file)
        if file.size <= room and is_stored(file):
            room -= file.size
            with file.original.open() as content:
                fields["content"] = base64.b64encode(content.read()).decode()
        yield ("," if index else "") + jsonio.dumps(fields)
    yield "]}\n"


def conversation_as_lines(conversation: Conversation) -> Iterator[str]:
    """For an archive. A long chat takes several lines, so that a reader never has to hold all of it."""
    opening = _opening(conversation)
    files = jsonio.dumps([{**_file(file), "path": path_of(file)} for file in _files(conversation)])
    for group in _groups(_messages(conversation)):
        yield f'{opening}{",".join(group)}],"files":{files}}}\n'


def path_of(file: File) -> str:
    return f"files/{file.pk}/{file.name if file.name.strip('.') else 'file'}"


def is_stored(file: File) -> bool:
    return bool(file.original.name and file.original.storage.exists(file.original.name))


def _opening(conversation: Conversation) -> str:
    fields = {name: getattr(conversation, name) for name in columns_of(ConversationRecord)}
    head = jsonio.dumps({"format": CONVERSATION_FORMAT, "version": VERSION, **fields})
    return f'{head[:-1]},"messages":['


def _messages(conversation: Conversation) -> Iterator[str]:
    rows = conversation.messages.order_by("position").values("position", *columns_of(MessageRecord))
    position = -1
    # Not a cursor, which would have to stay with one thread and connection until the end.
    while page := list(rows.filter(position__gt=position)[:MESSAGES_AT_ONCE]):
        for row in page:
            position = row.pop("position")
            row["cost"] = None if row["cost"] is None else f"{row['cost']:f}"
            if seal := seal_of(row["parts"], row["role"]):
                row["seal"] = seal
            yield jsonio.dumps(row)
        if len(page) < MESSAGES_AT_ONCE:
            return


def _groups(messages: Iterable[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for message in messages:
        if group and size + len(message) > RECORD_CHARACTERS:
            yield group
            group, size = [], 0
        group.append(message)
        size += len(message)
    yield group


def _files(conversation: Conversation) -> QuerySet[File]:
    return File.objects.filter(uses__conversation=conversation).order_by("created_at")


def _file(file: File) -> jsonio.JsonObject:
    return {"id": file.pk, "name": file.name, "created_at": file.created_at}
