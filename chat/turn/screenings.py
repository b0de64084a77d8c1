"""Stores what hooks have made of a chat's texts, so that it holds even once they are switched off."""

from collections.abc import Sequence
from uuid import UUID

from chat.conversations import branch_ending_at
from chat.files.prompts import FileText
from chat.models import Message
from chat.parts import Attachment, Part, Text, ToolCall
from chat.screening.outgoing import Screened
from chat.turn.draft import Draft

Stored = Screened | Attachment


class Screenings:
    def __init__(self, draft: Draft, question: Message) -> None:
        self._draft, self._question = draft, question

    @property
    def conversation_id(self) -> UUID:
        return self._question.conversation_id

    async def keep(self, changed: Sequence[Screened]) -> None:
        stored = [_as_stored(part) for part in changed]
        question = self._question.snapshot()
        own = {id(part) for part in (*self._question.parts, *self._draft.answer.parts)}
        earlier = [part for part in stored if id(part) not in own]
        await self._draft.save(lambda: _store(question, earlier))


def _as_stored(part: Screened) -> Stored:
    if not isinstance(part, FileText):
        return part
    part.attachment.screening = part.screening
    return part.attachment


def _store(question: Message, earlier: Sequence[Stored]) -> None:
    Message.objects.filter(pk=question.pk).update(parts=question.parts)
    if not (earlier and question.parent_id):
        return
    screenings = {_identity(part): part.screening for part in earlier}
    for message in branch_ending_at(question.parent_id):
        parts = [p for p in message.parts if isinstance(p, Stored) and _identity(p) in screenings]
        for part in parts:
            # The same words may stand twice, and only one of them have been refused.
            if not (part.screening and part.screening["refusal"]):
                part.screening = screenings[_identity(part)]
        if parts:
            message.save(update_fields=["parts"])


def _identity(part: Part) -> tuple[type[Part], str]:
    return (type(part), part.id) if isinstance(part, ToolCall | Attachment) else (Text, part.text)
