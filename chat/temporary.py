"""Temporary chats last while a tab says that it shows them, or while messages arrive."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from chat import trash
from chat.conversations import conversation_for
from chat.models import Conversation
from switchboard.core import bus, db

# Long enough for a phone that was put down, whose tab can say nothing meanwhile.
WHILE_OPEN = timedelta(hours=1)
# Long enough for a reload, and for a second tab to say that it still shows the chat.
ONCE_LEFT = timedelta(minutes=2)


def expiry(*, is_open: bool = True) -> datetime:
    return timezone.now() + (WHILE_OPEN if is_open else ONCE_LEFT)


def note_presence(user_id: UUID, conversation_id: UUID, *, is_open: bool) -> None:
    if conversation_for(user_id, conversation_id).is_temporary:
        Conversation.objects.filter(pk=conversation_id).update(expires_at=expiry(is_open=is_open))


def _expired() -> QuerySet[Conversation]:
    return Conversation.objects.filter(expires_at__isnull=False, expires_at__lte=timezone.now())


def _delete_expired() -> None:
    for conversation in _expired().select_for_update(skip_locked=True)[:20]:
        trash.erase([conversation])
        bus.tell_user_on_commit(conversation.user_id, "chat.conversation.deleted", {"id": conversation.pk})


async def beat() -> None:
    # Read first, so that an idle server takes no write lock.
    if await db.read(_expired().exists):
        await db.write(_delete_expired)
