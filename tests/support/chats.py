from django.db import transaction

from chat.models import Conversation, Message
from chat.parts import Text


@transaction.atomic
def long_chat(user, length):
    """Stores "Message 0" and so on as one branch. Returns the chat's id and the messages'."""
    chat, messages = Conversation(user_id=user.id, title="Long", model="loopback/echo"), []
    for position in range(length):
        role = "assistant" if position % 2 else "user"
        place = {"conversation": chat, "parent_id": chat.leaf_id, "position": position}
        messages.append(
            Message(**place, role=role, status="complete", parts=[Text(text=f"Message {position}")])
        )
        chat.leaf_id = messages[-1].pk
    chat.save()
    Message.objects.bulk_create(messages, batch_size=500)
    return str(chat.pk), [str(message.pk) for message in messages]
