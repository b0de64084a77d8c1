"""What is going on in a user's chats: the answers that have not ended, and those not yet read."""

from uuid import UUID

from django.db.models import Exists, OuterRef

from chat.conversations import conversation_for
from chat.models import Conversation, Message, Status

MOST_UNFINISHED = 100


def unfinished_answers(user_id: UUID) -> list[Message]:
    # Starts from the few messages in the two partial indexes. A join could walk all the user's chats.
    owned = Message.objects.filter(
        Exists(Conversation.objects.filter(pk=OuterRef("conversation"), user=user_id, is_temporary=False))
    )
    running = owned.filter(lease_expires_at__isnull=False)
    waiting = owned.filter(status=Status.AWAITING_APPROVAL)
    return [
        answer
        for answers in (running, waiting)
        for answer in answers.order_by("-created_at")[:MOST_UNFINISHED]
    ]


def mark_read(user_id: UUID, conversation_id: UUID) -> bool:
    """Say whether anything changed. An answer that is still running has an end that nobody has read."""
    conversation = conversation_for(user_id, conversation_id, lock=True)
    running = Message.objects.filter(lease_expires_at__isnull=False).values("conversation")
    unread = Conversation.objects.filter(pk=conversation.pk, is_unread=True)
    return bool(unread.exclude(pk__in=running).update(is_unread=False))
