"""The writes that start a turn: a question with its empty answer, or another answer to an old question."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID, uuid4

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext as _

from chat import branches, temporary
from chat.conversations import conversation_for, question_of
from chat.files.store import keep_files_of, parts_for
from chat.models import Conversation, Message, Role, Status
from chat.parts import Attachment, Text, visible_text
from chat.turn import answers
from chat.turn.errors import IdInUse
from chat.turn.requests import NewMessage
from switchboard.core.errors import Conflict, Invalid, NotFound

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
    # Other models' answers to the same question.
    beside: Sequence[Message] = ()
    # As `branches.versions_of` gives them.
    versions: Sequence[Sequence[UUID]] = ()


def open_exchange(user_id: UUID, conversation_id: UUID | None, request: NewMessage) -> Exchange:
    if conversation_id:
        conversation = conversation_for(user_id, conversation_id, lock=True)
    else:
        conversation = Conversation(user_id=user_id)
    if request.id and (sent := Message.objects.filter(pk=request.id).first()):
        return _sent_before(sent, user_id, conversation_id, request)
    replaced = _replaced(conversation, request.replaces) if request.replaces else None
    if request.parent_id and not conversation.messages.filter(pk=request.parent_id).exists():
        raise NotFound("parent message in this conversation")
    question = Message(
        id=request.id or uuid4(),
        conversation=conversation,
        parent_id=replaced.parent_id if replaced else request.parent_id or conversation.leaf_id,
        position=next_position(conversation),
        role=Role.USER,
        status=Status.COMPLETE,
    )
    files = _files_of(user_id, request, replaced)
    question.parts += files
    if request.content.strip():
        question.parts.append(Text(text=request.content))
    if not question.parts:
        raise Invalid(gettext("content: A message cannot be empty"))
    if not conversation.title:
        conversation.title = _first_words(request.content.strip() or files[0].name)
        conversation.has_provisional_title = True
    models = [request.model, *request.compare_with]
    comparison_id = uuid4() if request.compare_with else None
    new_answers = [
        _empty_answer(question, model, position, comparison_id=comparison_id)
        for position, model in enumerate(models, question.position + 1)
    ]
    exchange = _store(conversation, question, new_answers)
    keep_files_of([question])
    return _with_versions(exchange) if replaced or request.parent_id or comparison_id else exchange


def _files_of(user_id: UUID, request: NewMessage, replaced: Message | None) -> list[Attachment]:
    """A file that an edit keeps also keeps what hooks have made of it."""
    kept = {part.id: part for part in replaced.parts if isinstance(part, Attachment)} if replaced else {}
    if request.files is None:
        return list(kept.values())
    return [kept.get(part.id, part) for part in parts_for(user_id, request.files)]


def _replaced(conversation: Conversation, question_id: UUID) -> Message:
    if question := conversation.messages.filter(pk=question_id, role=Role.USER).first():
        return question
    raise NotFound("question in this conversation")


def reopen_exchange(user_id: UUID, earlier: Message, model: str, instruction: str | None) -> Exchange:
    conversation = conversation_for(user_id, earlier.conversation_id, lock=True)
    if conversation.messages.filter(parent_id=earlier.parent_id, status=Status.STREAMING).exists():
        raise Conflict(_("This question is being answered. Stop that answer first."))
    question = question_of(earlier)
    answer = _empty_answer(question, model, next_position(conversation))
    if instruction:
        answer.instruction, answer.revises_id = instruction, earlier.pk
    return _with_versions(_store(conversation, question, [answer]))


def next_position(conversation: Conversation) -> int:
    if conversation.leaf_id is None:
        return 0
    return int(conversation.messages.aggregate(last=Max("position"))["last"]) + 1


def _empty_answer(question: Message, model: str, position: int, comparison_id: UUID | None = None) -> Message:
    answer = Message(
        conversation_id=question.conversation_id,
        parent_id=question.pk,
        position=position,
        role=Role.ASSISTANT,
        model=model,
        comparison_id=comparison_id,
    )
    answers.take_lease(answer)
    return answer


def _store(conversation: Conversation, question: Message, new_answers: list[Message]) -> Exchange:
    superseded = answers.deny_pending(conversation.pk) if conversation.leaf_id else []
    answer, *beside = new_answers
    conversation.leaf_id, conversation.model, conversation.updated_at = (
        answer.pk,
        answer.model,
        timezone.now(),
    )
    if conversation.is_temporary:
        conversation.expires_at = temporary.expiry()
    conversation.is_unread, conversation.is_archived = True, False
    conversation.save()
    Message.objects.bulk_create([message for message in (question, *new_answers) if message._state.adding])
    return Exchange(conversation, question, answer, superseded=superseded, beside=beside)


def _with_versions(exchange: Exchange) -> Exchange:
    versions = branches.versions_of(exchange.conversation, [exchange.question, exchange.answer])
    return replace(exchange, versions=versions)


def _sent_before(
    question: Message, user_id: UUID, conversation_id: UUID | None, request: NewMessage
) -> Exchange:
    conversation = question.conversation
    file_ids = {UUID(part.id) for part in question.parts if isinstance(part, Attachment)}
    if not (
        conversation.user_id == user_id
        and not conversation.deleted_at
        and conversation_id in (None, conversation.pk)
        and question.role == Role.USER
        and visible_text(question.parts).strip() == request.content.strip()
        and (request.files is None or set(request.files) == file_ids)
    ):
        raise IdInUse
    # One that was forked or imported need not have an answer.
    if not (answer := conversation.messages.filter(parent_id=question.pk).order_by("position").first()):
        raise IdInUse
    beside = branches.compared_with(answer)[1:]
    return _with_versions(Exchange(conversation, question, answer, is_new=False, beside=beside))


def _first_words(text: str) -> str:
    opening = text.lstrip()[: TITLE_LENGTH * 4]
    lines = textwrap.wrap(" ".join(opening.split()), TITLE_LENGTH)
    return f"{lines[0]}…" if len(lines) > 1 else lines[0]
