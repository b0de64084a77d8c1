"""Deleting with a way back: a chat looks missing at once, and is purged a minute later."""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from chat.conversations import conversation_for, erase
from chat.models import Conversation
from chat.turn import answers
from switchboard.core import db
from switchboard.core.errors import NotFound

KEPT_FOR = timedelta(minutes=1)
PURGED_PER_BEAT = 50


def discard(user_id: UUID, conversation_id: UUID) -> None:
    conversation = conversation_for(user_id, conversation_id, lock=True)
    if conversation.is_temporary:
        erase(conversation)
        return
    answers.stop_unfinished(conversation_id)
    Conversation.objects.filter(pk=conversation_id).update(deleted_at=timezone.now())


def restore(user_id: UUID, conversation_id: UUID) -> Conversation:
    if not Conversation.with_deleted.filter(pk=conversation_id, user=user_id).update(deleted_at=None):
        raise NotFound("conversation")
    return conversation_for(user_id, conversation_id)


async def beat() -> None:
    for conversation_id in await db.read(lambda: list(_due().values_list("pk", flat=True)[:PURGED_PER_BEAT])):
        # Not awaited: a long chat takes a while, and the beat has leases to renew.
        db.write(_purge, conversation_id)


def _due() -> QuerySet[Conversation]:
    return Conversation.with_deleted.filter(deleted_at__lte=timezone.now() - KEPT_FOR)


def _purge(conversation_id: UUID) -> None:
    if conversation := _due().select_for_update().filter(pk=conversation_id).first():
        erase(conversation)
