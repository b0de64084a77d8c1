"""Copies a branch into a new conversation."""

from uuid import UUID, uuid4

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext

from chat import temporary
from chat.conversations import branch_ending_at, message_for, stored_id
from chat.files.store import keep_files_of
from chat.models import Conversation, Message, Status
from switchboard.core.errors import Conflict

TITLE_LIMIT = 200
SETTINGS = ("system_prompt", "tools_off", "parameters", "model", "is_temporary", "folder_id")
# No model was asked for a copy, and it has no other versions.
FRESH = {
    "cost": 0,
    **dict.fromkeys(("input_tokens", "output_tokens", "comparison_id", "chosen_at", "revises_id")),
}


def fork(user_id: UUID, message_id: UUID) -> Conversation:
    """A new conversation with the same settings, and a copy of the branch up to this message."""
    source = message_for(user_id, message_id).conversation
    branch = list(branch_ending_at(message_id).values_list("pk", "status"))
    if any(status in (Status.STREAMING, Status.AWAITING_APPROVAL) for _, status in branch):
        raise Conflict(gettext("An answer here has not ended. Wait for it, or stop it first."))
    new_ids = {old_id: uuid4() for old_id, _ in branch}
    title = gettext("Fork of {title}").format(title=source.title or gettext("Untitled chat"))
    forked = Conversation.objects.create(
        user_id=user_id,
        title=title[:TITLE_LIMIT],
        forked_from_id=source.pk,
        leaf_id=new_ids[message_id],
        expires_at=temporary.expiry() if source.is_temporary else None,
        **{setting: getattr(source, setting) for setting in SETTINGS},
    )
    _copy_messages(new_ids, forked.pk)
    holders = forked.messages.alias(json=Cast("parts", TextField())).filter(json__contains='"type":"file"')
    keep_files_of(holders)
    return forked


def _copy_messages(new_ids: dict[UUID, UUID], conversation_id: UUID) -> None:
    """Inside the database. Through models, a long chat would hold up every other write for seconds."""
    changed = ["id", "conversation_id", "parent_id", "position", *FRESH]
    kept = [field.column for field in Message._meta.concrete_fields if field.column not in changed]
    columns = [connection.ops.quote_name(str(column)) for column in (*changed, *kept)]
    values = ["%s"] * len(changed) + columns[len(changed) :]
    statement = f"""
        INSERT INTO chat_message ({", ".join(columns)})
        SELECT {", ".join(values)} FROM chat_message WHERE id = %s
    """
    rows, parent, chat = [], None, stored_id(conversation_id)
    for position, (old_id, new_id) in enumerate(new_ids.items()):
        key = stored_id(new_id)
        rows.append([key, chat, parent, position, *FRESH.values(), stored_id(old_id)])
        parent = key
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)
