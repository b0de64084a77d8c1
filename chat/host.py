"""Chat, as extensions on the server see it."""

from uuid import UUID

from chat.conversations import conversation_for, page_of_messages
from chat.models import Conversation
from chat.parts import visible_text
from chat.providers import accounts
from extensions.host import ChatHost
from switchboard.core.jsonio import JsonObject


class Host(ChatHost):
    def conversations(self, user_id: UUID, limit: int) -> list[JsonObject]:
        latest = Conversation.objects.filter(user=user_id, is_temporary=False).order_by("-updated_at")
        return [dict(row) for row in latest.values("id", "title", "model", "updated_at")[:limit]]

    def messages(self, user_id: UUID, conversation_id: UUID, limit: int) -> list[JsonObject]:
        conversation = conversation_for(user_id, conversation_id)
        messages, _ = page_of_messages(conversation, limit=limit, cursor=None, all_branches=False)
        return [
            {
                "id": message.pk,
                "role": message.role,
                "status": message.status,
                "content": visible_text(message.parts),
                "model": message.model or None,
                "created_at": message.created_at,
            }
            for message in messages
        ]

    def sees_accounts(self, user_id: UUID, kind: str) -> bool:
        return accounts.reporting_to(user_id).filter(kind=kind).exists()
