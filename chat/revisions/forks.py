"""Copies a branch into a new conversation."""

from typing import NamedTuple
from uuid import UUID, uuid4

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext

from chat import temporary, trash
from chat.conversations import NotEnded, branch_ending_at, message_for, stored_id
from chat.files.store import keep_files_of
from chat.models import UNFINISHED, Conversation, Message
from switchboard.core import db
from switchboard.core.errors import NotFound

TITLE_LIMIT = 200
PER_WRITE = 300
SETTINGS = ("system_prompt", "tools_off", "parameters", "model", "is_temporary", "folder_id")
# No model was asked for a copy, and it has no other versions.
FRESH = {
    "cost": 0,
    **dict.fromkeys(("input_tokens", "output_tokens", "comparison_id", "chosen_at", "revises_id")),
}


class _Copy(NamedTuple):
    id: UUID
    parent_id: UUID | None
    position: int
    original_id: UUID


async def fork(user_id: UUID, message_id: UUID) -> Conversation:
    """A new conversation with the same settings, and a copy of the branch up to this message.

    It is filled a short write at a time, and in the trash, which erases one that is never finished.
    """
    forked, steps = await db.read(_planned, user_id, message_id)
    await db.write(forked.save)
    for copies in steps:
        await db.write(_copy, copies, forked.pk)
    return await db.write(trash.restore, user_id, forked.pk)


def _planned(user_id: UUID, message_id: UUID) -> tuple[Conversation, list[list[_Copy]]]:
    source = message_for(user_id, message_id).conversation
    branch = list(branch_ending_at(message_id).values_list("pk", "status"))
    if not branch or any(status in UNFINISHED for _, status in branch):
        raise NotEnded
    new_ids = [uuid4() for _ in branch]
    copies = [
        _Copy(new_ids[position], new_ids[position - 1] if position else None, position, original_id)
        for position, (original_id, _) in enumerate(branch)
    ]
    title = gettext("Fork of {title}").format(title=source.title or gettext("Untitled chat"))
    forked = Conversation(
        user_id=user_id,
        title=title[:TITLE_LIMIT],
        forked_from_id=source.pk,
        leaf_id=new_ids[-1],
        expires_at=temporary.expiry() if source.is_temporary else None,
        deleted_at=timezone.now(),
        **{setting: getattr(source, setting) for setting in SETTINGS},
    )
    return forked, [copies[start : start + PER_WRITE] for start in range(0, len(copies), PER_WRITE)]


def _copy(copies: list[_Copy], conversation_id: UUID) -> None:
    if not trash.restorable().filter(pk=conversation_id).update(deleted_at=timezone.now()):
        raise NotFound("conversation")
    _copy_rows(copies, conversation_id)
    copied = Message.objects.filter(conversation=conversation_id, position__gte=copies[0].position)
    # The original may have been erased or continued since the last step.
    if copied.count() < len(copies):
        raise NotFound("message")
    if copied.filter(status__in=UNFINISHED).exists():
        raise NotEnded
    keep_files_of(copied.alias(json=Cast("parts", TextField())).filter(json__contains='"type":"file"'))


def _copy_rows(copies: list[_Copy], conversation_id: UUID) -> None:
    """Inside the database, which is many times faster than through models."""
    changed = ["id", "conversation_id", "parent_id", "position", *FRESH]
    kept = [field.column for field in Message._meta.concrete_fields if field.column not in changed]
    columns = [connection.ops.quote_name(str(column)) for column in (*changed, *kept)]
    values = ["%s"] * len(changed) + columns[len(changed) :]
    statement = f"""
        INSERT INTO chat_message ({", ".join(columns)})
        SELECT {", ".join(values)} FROM chat_message WHERE id = %s
    """
    chat = stored_id(conversation_id)
    rows = [
        [stored_id(id), chat, stored_id(parent_id), position, *FRESH.values(), stored_id(original_id)]
        for id, parent_id, position, original_id in copies
    ]
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)
