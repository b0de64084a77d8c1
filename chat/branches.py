"""Which of a conversation's branches is active, and the versions that stand beside a message."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Q
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext

from chat.conversations import branch_ending_at, conversation_for, message_for, stored_id
from chat.models import Conversation, Message
from switchboard.core.errors import Conflict, NotFound

# The first messages of a branch from a position on. Only the walk from its end knows the way.
_BRANCH_FROM = """
    WITH RECURSIVE branch(id, parent_id, position) AS (
        SELECT id, parent_id, position FROM chat_message WHERE id = %s
        UNION ALL
        SELECT parent.id, parent.parent_id, parent.position
        FROM chat_message parent JOIN branch ON parent.id = branch.parent_id
        WHERE parent.position >= %s
    )
    SELECT id FROM branch ORDER BY position LIMIT %s
"""

_LAST_VISITED_END = """
    WITH RECURSIVE tree(id, conversation_id, position, visited_at) AS (
        SELECT id, conversation_id, position, COALESCE(chosen_at, created_at)
        FROM chat_message WHERE id = %s
        UNION ALL
        SELECT child.id, child.conversation_id, child.position, COALESCE(child.chosen_at, child.created_at)
        FROM tree JOIN chat_message child
        ON child.conversation_id = tree.conversation_id AND child.parent_id = tree.id
    )
    SELECT id FROM tree
    WHERE NOT EXISTS (
        SELECT 1 FROM chat_message WHERE conversation_id = tree.conversation_id AND parent_id = tree.id
    )
    ORDER BY visited_at DESC, position DESC LIMIT 1
"""


def _active_branch_from(conversation: Conversation, first: Message, limit: int) -> list[Message]:
    """Empty if the message is on another branch."""
    walk = RawSQL(_BRANCH_FROM, [stored_id(conversation.leaf_id), first.position, limit])
    found = list(Message.objects.filter(pk__in=walk).order_by("position"))
    return found if found and found[0] == first else []


def page_near(conversation: Conversation, message_id: UUID, *, up_to: int, after: int) -> list[Message]:
    """So many messages of the active branch up to and with this one, and so many after it."""
    if not (message := conversation.messages.filter(pk=message_id).first()):
        raise NotFound("message in this conversation")
    if not (onward := _active_branch_from(conversation, message, after + 1)):
        raise Conflict(gettext("This message is not on the active branch."))
    return [*(branch_ending_at(message_id, up_to) if up_to else ()), *onward[1:]]


def versions_of(conversation: Conversation, messages: Collection[Message]) -> list[list[UUID]]:
    """For each of these messages that has several versions, the ids of all of them, oldest first."""
    parents = {message.parent_id for message in messages}
    # One query for both would keep SQLite from using the index.
    lookups = [Q(parent_id__in=parents - {None}), *([Q(parent_id=None)] if None in parents else [])]
    groups = defaultdict(list)
    for lookup in lookups:
        rows = conversation.messages.filter(lookup).values_list("position", "parent_id", "pk")
        for _, parent_id, message_id in sorted(rows):
            groups[parent_id].append(message_id)
    return [ids for ids in groups.values() if len(ids) > 1]


def compared_with(answer: Message) -> list[Message]:
    """The answers that were asked for side by side, this one among them."""
    if not answer.comparison_id:
        return []
    siblings = Message.objects.filter(conversation=answer.conversation_id, parent_id=answer.parent_id)
    return sorted(siblings.filter(comparison_id=answer.comparison_id), key=lambda each: each.position)


def choose(user_id: UUID, message_id: UUID) -> tuple[Conversation, bool]:
    """Put a message on the active branch, which goes on below it as it did when last seen.

    Returns the conversation, and whether its branch has changed.
    """
    message = message_for(user_id, message_id)
    conversation = conversation_for(user_id, message.conversation_id, lock=True)
    if _active_branch_from(conversation, message, 1):
        return conversation, False
    end = Message.objects.get(pk__in=RawSQL(_LAST_VISITED_END, [stored_id(message_id)]))
    Message.objects.filter(pk=end.pk).update(chosen_at=timezone.now())
    conversation.leaf_id = end.pk
    if end.comparison_id:
        conversation.model = end.model
    conversation.save(update_fields=["leaf_id", "model"])
    return conversation, True
