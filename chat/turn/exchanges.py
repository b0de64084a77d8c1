"""The writes that start a turn: a question with its empty answer, or another answer to an old question."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db.models import Max
from django.utils import timezone

from chat.conversations import conversation_for, question_of
from chat.models import Conversation, Message, Role, Status
from chat.parts import Text, visible_text
from chat.turn import answers
from chat.turn.errors import IdInUse
from chat.turn.requests import NewMessage
from switchboard.core.errors import Conflict, NotFound

TITLE_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Exchange:
    conversation: Conversation
    question: Message
    answer: Message
    # False when the same message had been sent before, and its turn exists already.
    is_new: bool = True
    # The answers that awaited approval until this exchange denied it.
    superseded: Sequence[Message] = ()


def open_exchange(user_id: UUID, conversation_id: UUID | None, request: NewMessage) -> Exchange:
    if conversation_id:
        conversation = conversation_for(user_id, conversation_id, lock=True)
    else:
        conversation = Conversation(user_id=user_id)
    if request.id and (sent := Message.objects.filter(pk=request.id).first()):
        return _sent_before(sent, user_id, conversation_id, request)
    if request.parent_id and not conversation.messages.filter(pk=request.parent_id).exists():
        raise NotFound("parent message in this conversation")
    question = Message(
        id=request.id or uuid4(),
        conversation=conversation,
        parent_id=request.parent_id or conversation.leaf_id,
        position=_next_position(conversation),
        role=Role.USER,
        status=Status.COMPLETE,
    )
    question.parts.append(Text(text=request.content))
    conversation.title = conversation.title or _first_words(request.content)
    return _add_answer(conversation, question, request.model, question.position + 1)


def reopen_exchange(user_id: UUID, earlier: Message, model: str) -> Exchange:
    conversation = conversation_for(user_id, earlier.conversation_id, lock=True)
    if conversation.messages.filter(parent_id=earlier.parent_id, status=Status.STREAMING).exists():
        raise Conflict("This question is being answered. Stop that answer first.")
    question = question_of(earlier)
    return _add_answer(conversation, question, model, _next_position(conversation))


def _next_position(conversation: Conversation) -> int:
    if conversation.leaf_id is None:
        return 0
    return int(conversation.messages.aggregate(last=Max("position"))["last"]) + 1


def _add_answer(conversation: Conversation, question: Message, model: str, position: int) -> Exchange:
    superseded = answers.deny_pending(conversation.pk) if conversation.leaf_id else []
    answer = Message(
        conversation=conversation, parent_id=question.pk, position=position, role=Role.ASSISTANT, model=model
    )
    answers.take_lease(answer)
    conversation.leaf_id, conversation.model, conversation.updated_at = answer.pk, model, timezone.now()
    conversation.save()
    Message.objects.bulk_create([message for message in (question, answer) if message._state.adding])
    return Exchange(conversation, question, answer, superseded=superseded)


def _sent_before(
    question: Message, user_id: UUID, conversation_id: UUID | None, request: NewMessage
) -> Exchange:
    conversation = question.conversation
    if not (
        conversation.user_id == user_id
        and conversation_id in (None, conversation.pk)
        and question.role == Role.USER
        and visible_text(question.parts) == request.content
    ):
        raise IdInUse
    answer = conversation.messages.get(position=question.position + 1)
    return Exchange(conversation, question, answer, is_new=False)


def _first_words(text: str) -> str:
    opening = text.lstrip()[: TITLE_LENGTH * 4]
    lines = textwrap.wrap(" ".join(opening.split()), TITLE_LENGTH)
    return f"{lines[0]}…" if len(lines) > 1 else lines[0]
