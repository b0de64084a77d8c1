from chat.models.conversations import Conversation
from chat.models.folders import Folder
from chat.models.messages import Message, Role, Status
from chat.models.providers import Provider, ProviderKey, ProviderModel
from chat.models.usage import UsageRecord

__all__ = [
    "Conversation",
    "Folder",
    "Message",
    "Provider",
    "ProviderKey",
    "ProviderModel",
    "Role",
    "Status",
    "UsageRecord",
]
