from chat.models.budgets import Budget, Hold, Period, Tally, Unit
from chat.models.conversations import Conversation
from chat.models.files import File, FileUse
from chat.models.folders import Folder
from chat.models.imports import Import
from chat.models.keys import KeyState, ProviderKey, Setback
from chat.models.messages import UNFINISHED, Message, Role, Status
from chat.models.personas import Persona
from chat.models.providers import Fallback, Provider, ProviderModel
from chat.models.retention import Retention
from chat.models.search import SearchChange, SearchEntry, SearchVolume
from chat.models.shares import Share, SharePage
from chat.models.titles import TitlePolicy
from chat.models.usage import UsageDay, UsageRecord

__all__ = [
    "UNFINISHED",
    "Budget",
    "Conversation",
    "Fallback",
    "File",
    "FileUse",
    "Folder",
    "Hold",
    "Import",
    "KeyState",
    "Message",
    "Period",
    "Persona",
    "Provider",
    "ProviderKey",
    "ProviderModel",
    "Retention",
    "Role",
    "SearchChange",
    "SearchEntry",
    "SearchVolume",
    "Setback",
    "Share",
    "SharePage",
    "Status",
    "Tally",
    "TitlePolicy",
    "Unit",
    "UsageDay",
    "UsageRecord",
]
