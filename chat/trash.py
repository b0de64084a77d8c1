"""Deleting with a way back: a chat looks missing at once, and is erased a minute later."""

import asyncio
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chat.conversations import conversation_for
from chat.models import UNFINISHED, Conversation, Message
from chat.turn import answers
from switchboard.core import db
from switchboard.core.background import spawn
from tools import ledger
from tools.protocol import OPEN_STATUSES

KEPT_FOR = timedelta(minutes=1)
# On SQLite, nobody else can write during a step.
CHATS_PER_STEP, MESSAGES_PER_STEP = 50, 300

_emptying: asyncio.Task[None] | None = None


def discard(user_id: UUID, conversation_id: UUID) -> None:
    conversation = conversation_for(user_id, conversation_id, lock=True)
    if conversation.is_temporary:
        erase([conversation])
        return
    answers.stop_unfinished(conversation_id)
    Conversation.objects.filter(pk=conversation_id).update(deleted_at=timezone.now())


def restore(user_id: UUID, conversation_id: UUID) -> Conversation:
    restorable().filter(pk=conversation_id, user=user_id).update(deleted_at=None)
    return conversation_for(user_id, conversation_id)


def restorable() -> QuerySet[Conversation]:
    return Conversation.with_deleted.filter(deleted_at__gt=timezone.now() - KEPT_FOR)


def due() -> QuerySet[Conversation]:
    """These may have lost messages already, so none may come back."""
    return Conversation.with_deleted.filter(deleted_at__lte=timezone.now() - KEPT_FOR)


async def beat() -> None:
    global _emptying
    if not _emptying or _emptying.done():
        # Not awaited: a long chat takes a while, and the beat has leases to renew.
        _emptying = spawn(empty())


async def empty() -> None:
    while await db.read(due().exists):
        await db.write(erase_some, due())


@transaction.atomic
def erase_some(conversations: QuerySet[Conversation]) -> bool:
    """One short step towards erasing them all. Says whether there was anything to do."""
    some = list(conversations.select_for_update().only("user")[:CHATS_PER_STEP])
    ended = Message.objects.filter(conversation__in=some).exclude(status__in=UNFINISHED)
    keys = list(ended.values_list("pk", flat=True)[:MESSAGES_PER_STEP])
    if len(keys) == MESSAGES_PER_STEP:
        Message.objects.filter(pk__in=keys).delete()
    else:
        erase(some)
    return bool(some)


def erase(conversations: Collection[Conversation]) -> None:
    """A turn that is running there finds its lease gone at the next beat, and stops."""
    ids = [each.pk for each in conversations]
    unfinished = Message.objects.filter(conversation__in=ids, status__in=UNFINISHED)
    ledger.abandon([call.id for answer in unfinished for call in answer.calls(*OPEN_STATUSES)])
    ledger.forget_grants({each.user_id for each in conversations}, ids)
    Conversation.with_deleted.filter(pk__in=ids).delete()
