from collections.abc import Iterator

from chat.conversations import branch_ending_at
from chat.models import Conversation, Message

MESSAGES_AT_ONCE = 250


def active_branch(conversation: Conversation) -> Iterator[Message]:
    """Oldest first, with only a page in memory. Each step may run on another thread."""
    if not conversation.leaf_id:
        return
    ids = list(branch_ending_at(conversation.leaf_id).values_list("pk", flat=True))
    messages = Message.objects.only("role", "status", "parts", "model").order_by("position")
    for start in range(0, len(ids), MESSAGES_AT_ONCE):
        yield from messages.filter(pk__in=ids[start : start + MESSAGES_AT_ONCE])
