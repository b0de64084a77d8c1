"""Read-only snapshots of a chat, for whoever has the link."""

from collections.abc import Iterator
from itertools import islice
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chat.conversations import conversation_for
from chat.models import Conversation, Share, SharePage, Status
from chat.parts import Attachment, Part, Text, part_json
from chat.sharing.branch import active_branch
from switchboard.core import db, jsonio
from switchboard.core.errors import Conflict
from switchboard.core.jsonio import JsonObject

PAGE_SIZE = 100


def live_shares() -> QuerySet[Share]:
    return Share.objects.filter(conversation__deleted_at=None, conversation__user__is_active=True)


def create_share(conversation: Conversation) -> Share:
    """For a view. The copy is made before the write, which holds up everyone else's."""
    if conversation.is_temporary:
        raise Conflict(_("A temporary chat cannot be shared."))
    share = Share(conversation=conversation, title=conversation.title, message_count=0)
    pages: list[SharePage] = []
    shown = _shown_messages(conversation)
    while page := list(islice(shown, PAGE_SIZE)):
        share.message_count += len(page)
        share.image_ids += [part["id"] for message in page for part in message["parts"] if "id" in part]
        pages.append(SharePage(share=share, number=len(pages), messages=jsonio.dumps(page)))
    if not pages:
        raise Conflict(_("This chat has no messages to share yet."))
    db.write_and_wait(_store, share, pages)
    return share


def _store(share: Share, pages: list[SharePage]) -> None:
    conversation_for(share.conversation.user_id, share.conversation_id, lock=True)
    share.save(force_insert=True)
    SharePage.objects.bulk_create(pages)


def revoke_share(user_id: UUID, share_id: UUID) -> bool:
    return Share.objects.filter(pk=share_id, conversation__user=user_id).delete()[0] > 0


def _shown_messages(conversation: Conversation) -> Iterator[JsonObject]:
    for message in active_branch(conversation):
        parts = [shown for part in message.parts if (shown := _shown_part(part))]
        if parts and message.status != Status.STREAMING:
            yield {"role": message.role, "parts": parts}


def _shown_part(part: Part) -> JsonObject | None:
    """Not reasoning or tool calls, which often quote a system prompt or private data."""
    match part:
        case Text() if part.text.strip():
            return {"type": "text", "text": part.text}
        case Attachment() if part.is_image:
            return part_json(part)
        case Attachment():
            return {"type": "file", "name": part.name, "media_type": part.media_type, "size": part.size}
    return None
