"""What extensions need of chat, which they cannot import."""

from typing import Protocol
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from switchboard.core.jsonio import JsonObject


class ChatHost(Protocol):
    """Plain database functions. Someone else's conversation looks like a missing one."""

    def conversations(self, user_id: UUID, limit: int) -> list[JsonObject]:
        """The most recently active first."""

    def messages(self, user_id: UUID, conversation_id: UUID, limit: int) -> list[JsonObject]:
        """The end of the active branch, oldest first."""

    def sees_accounts(self, user_id: UUID, kind: str) -> bool:
        """Whether there is a provider of this kind whose accounts the user may see."""


def chat_host() -> ChatHost:
    host: ChatHost = import_string(settings.CHAT_HOST)()
    return host
