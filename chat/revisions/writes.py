"""The writes that change what a conversation already holds: edit, continue and withdraw."""

from copy import copy
from uuid import UUID, uuid4

from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext

from chat.conversations import NotEnded, answer_for, conversation_for, question_of
from chat.files.store import release_files_of
from chat.models import UNFINISHED, Message, Status
from chat.parts import Part, Text, ToolCall
from chat.revisions import forks
from chat.turn import answers, exchanges
from switchboard.core.errors import Conflict


def _locked_answer(user_id: UUID, answer_id: UUID) -> Message:
    """The conversation is locked first, as by every write that touches both."""
    conversation = conversation_for(user_id, answer_for(user_id, answer_id).conversation_id, lock=True)
    answer = answer_for(user_id, answer_id, lock=True)
    answer.conversation = conversation
    return answer


def _check_ended(message: Message) -> None:
    if message.status in UNFINISHED:
        raise NotEnded


def _new_version_of(answer: Message) -> Message:
    twin = copy(answer)
    twin._state.adding = True
    twin.pk, twin.position, twin.created_at = (
        uuid4(),
        exchanges.next_position(answer.conversation),
        timezone.now(),
    )
    for name, value in forks.FRESH.items():
        setattr(twin, name, value)
    return twin


def _with_text(parts: list[Part], text: str) -> list[Part]:
    """Reasoning and tool calls stay, and the user's words follow them."""
    kept = [part for part in parts if not isinstance(part, Text)]
    last_round = max((part.round + isinstance(part, ToolCall) for part in kept), default=0)
    return [*kept, Text(text=text, round=last_round, is_edited=True)]


def edit_answer(user_id: UUID, answer_id: UUID, content: str, *, as_copy: bool) -> Message:
    answer = _locked_answer(user_id, answer_id)
    conversation = answer.conversation
    _check_ended(answer)
    if as_copy:
        answer = _new_version_of(answer)
        conversation.leaf_id = answer.pk
    answer.parts = _with_text(answer.parts, content)
    answer.status, answer.error, answer.finish_reason = Status.COMPLETE, None, ""
    answer.revision += 1
    answer.edited_at = conversation.updated_at = timezone.now()
    answer.save()
    conversation.save(update_fields=["leaf_id", "updated_at"])
    return answer


def reopen(user_id: UUID, answer_id: UUID, model: str) -> Message:
    """Take the lease of an ended answer again, for a turn to write on."""
    answer = _locked_answer(user_id, answer_id)
    _check_ended(answer)
    if answer.conversation.messages.filter(parent_id=answer.pk).exists():
        raise Conflict(gettext("Only the last answer of a branch can be continued."))
    if model != answer.asked_model:
        answer.model, answer.routing = model, {}
    answers.take_lease(answer)
    answer.error, answer.finish_reason, answer.stop_requested = None, "", False
    answer.revision += 1
    answer.save(update_fields=[*answers.STATE, "stop_requested"])
    # Or retention would take the chat for an idle one.
    answer.conversation.updated_at = timezone.now()
    answer.conversation.save(update_fields=["updated_at"])
    return answer


def withdraw(user_id: UUID, answer_id: UUID) -> tuple[Message, list[UUID]]:
    """Delete a queued question and its empty answers, and close the gap. Returns them."""
    answer = _locked_answer(user_id, answer_id)
    conversation, question = answer.conversation, question_of(answer)
    messages = conversation.messages
    # The lock keeps the answer ahead from ending, and so this one from starting, until the commit.
    ahead = messages.filter(Q(pk=question.parent_id), status=Status.STREAMING).select_for_update()
    if answer.status != Status.STREAMING or answer.parts or not ahead:
        raise Conflict(gettext("This message is no longer queued."))
    answer_ids = list(messages.filter(parent_id=question.pk).values_list("pk", flat=True))
    messages.filter(parent_id__in=answer_ids).update(parent_id=question.parent_id, revision=F("revision") + 1)
    messages.filter(pk__in=[question.pk, *answer_ids]).delete()
    release_files_of(question)
    if conversation.leaf_id in answer_ids:
        conversation.leaf_id = question.parent_id
        conversation.save(update_fields=["leaf_id"])
    return question, answer_ids
