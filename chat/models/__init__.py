from chat.models.conversations import Conversation
from chat.models.files import File, FileUse
from chat.models.folders import Folder
from chat.models.messages import Message, Role, Status
from chat.models.providers import Provider, ProviderKey, ProviderModel
from chat.models.shares import Share, SharePage
from chat.models.usage import UsageRecord

__all__ = [
    "Conversation",
    "File",
    "FileUse",
    "Folder",
    "Message",
    "Provider",
    "ProviderKey",
    "ProviderModel",
    "Role",
    "Share",
    "SharePage",
    "Status",
    "UsageRecord",
]
