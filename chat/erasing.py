"""What deleting an account means for its chats."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from chat.models import Conversation, File, Import, Message
from switchboard.accounts.leaving import account_closing
from switchboard.accounts.models import User
from switchboard.core import db
from tools.models import Call

MESSAGES_AT_ONCE = 500
OTHERS_AT_ONCE = 50


@receiver(account_closing)
def _erase_chats(user_id: UUID, **_: Any) -> None:
    # First, which stops one that is running.
    _delete_in_steps(Import.objects.filter(user=user_id), OTHERS_AT_ONCE)
    conversations = Conversation.with_deleted.filter(user=user_id)
    while some := list(conversations.values_list("pk", flat=True)[:OTHERS_AT_ONCE]):
        _delete_in_steps(Message.objects.filter(conversation__in=some), MESSAGES_AT_ONCE)
        _delete_in_steps(conversations.filter(pk__in=some), OTHERS_AT_ONCE)
    _delete_in_steps(File.objects.filter(user=user_id), OTHERS_AT_ONCE)


def _delete_in_steps(rows: QuerySet[Any], at_once: int) -> None:
    @transaction.atomic
    def step() -> bool:
        keys = list(rows.values_list("pk", flat=True)[:at_once])
        rows.model._base_manager.filter(pk__in=keys).delete()
        return len(keys) == at_once

    while db.write_and_wait(step):
        pass


@receiver(pre_delete, sender=User)
def _forget_what_tools_were_given(instance: User, **_: Any) -> None:
    """The audit outlives the account, but without a word of it."""
    Call.objects.filter(user=instance).exclude(arguments="", result="").update(arguments="", result="")
