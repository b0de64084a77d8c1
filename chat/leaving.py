"""What deleting an account means for its chats."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from chat import trash
from chat.models import Conversation, File, Import
from chat.steps import in_steps
from switchboard.accounts.leaving import account_closing
from switchboard.accounts.models import User
from switchboard.core import db
from tools.models import Call

CALLS_AT_ONCE, OTHERS_AT_ONCE = 500, 50


@receiver(account_closing)
def _erase_chats(user_id: UUID, **_: Any) -> None:
    # First, which stops one that is running.
    in_steps(Import.objects.filter(user=user_id), QuerySet.delete, OTHERS_AT_ONCE)
    while db.write_and_wait(trash.erase_some, Conversation.with_deleted.filter(user=user_id)):
        pass
    in_steps(File.objects.filter(user=user_id), QuerySet.delete, OTHERS_AT_ONCE)
    in_steps(Call.objects.filter(user=user_id), _make_nameless, CALLS_AT_ONCE)


def _make_nameless(calls: QuerySet[Call]) -> None:
    """The audit outlives the account, but without a word of it."""
    calls.update(user=None, arguments="", result="")


@receiver(pre_delete, sender=User)
def _forget_what_tools_were_given(instance: User, **_: Any) -> None:
    _make_nameless(Call.objects.filter(user=instance))
