from chat.models.conversations import Conversation, Message, Role, Status

__all__ = ["Conversation", "Message", "Role", "Status"]
