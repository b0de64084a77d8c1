"""Looks up and pages through a user's conversations. Someone else's looks like a missing one."""

from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.models import Conversation, Message, Role
from switchboard.core.errors import Conflict, Invalid, NotFound

# Each step is one lookup by primary key, so a page costs the same however long the chat is.
_BRANCH = """
    WITH RECURSIVE branch(id, parent_id, length) AS (
        SELECT id, parent_id, 1 FROM chat_message WHERE id = %s
        UNION ALL
        SELECT parent.id, parent.parent_id, branch.length + 1
        FROM chat_message parent JOIN branch ON parent.id = branch.parent_id
        WHERE branch.length < %s
    )
    SELECT id FROM branch
"""


class NotEnded(Conflict):
    message = gettext_noop("An answer here has not ended. Wait for it, or stop it first.")


def conversation_for(user_id: UUID, conversation_id: UUID, *, lock: bool = False) -> Conversation:
    conversations = Conversation.objects.select_for_update() if lock else Conversation.objects.all()
    try:
        return conversations.get(pk=conversation_id, user=user_id)
    except Conversation.DoesNotExist:
        raise NotFound("conversation") from None


def message_for(user_id: UUID, message_id: UUID, *, lock: bool = False) -> Message:
    messages = Message.objects.select_for_update(of=["self"]) if lock else Message.objects.all()
    try:
        return messages.select_related("conversation").get(
            pk=message_id, conversation__user=user_id, conversation__deleted_at=None
        )
    except Message.DoesNotExist:
        raise NotFound("message") from None


def answer_for(user_id: UUID, message_id: UUID, *, lock: bool = False) -> Message:
    message = message_for(user_id, message_id, lock=lock)
    if message.role != Role.ASSISTANT:
        raise Invalid(_("This is the id of a question. Give the id of its answer."))
    return message


def question_of(answer: Message) -> Message:
    # An imported chat can begin with an answer.
    if not answer.parent_id:
        raise Conflict(_("No question comes before this answer."))
    return Message.objects.get(pk=answer.parent_id)


def stored_id(id: UUID | None) -> Any:
    """An id as raw SQL needs it on this database."""
    return Message._meta.pk.get_db_prep_value(id, connection)


def branch_ending_at(message_id: UUID, limit: int = 2**31 - 1) -> QuerySet[Message]:
    """A message and its nearest ancestors, oldest first. The caller has checked whose it is."""
    return Message.objects.filter(pk__in=RawSQL(_BRANCH, [stored_id(message_id), limit])).order_by("position")


def page_of_messages(
    conversation: Conversation, *, limit: int, cursor: UUID | None, all_branches: bool
) -> tuple[list[Message], UUID | None]:
    """The messages up to the cursor, oldest first, and the cursor of the page before them."""
    messages = conversation.messages.all()
    if cursor:
        position = messages.filter(pk=cursor).values_list("position", flat=True).first()
        if position is None:
            raise NotFound("cursor")
        messages = messages.filter(position__lte=position)
    if all_branches:
        newest = list(messages.order_by("-position")[: limit + 1])
        return newest[:limit][::-1], newest[limit].pk if len(newest) > limit else None
    if not (end := cursor or conversation.leaf_id):
        return [], None
    page = list(branch_ending_at(end, limit))
    return page, page[0].parent_id if page else None
