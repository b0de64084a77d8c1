"""What the model is told of the conversation so far."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from uuid import UUID

from chat.conversations import branch_ending_at
from chat.models import Message, Role, Status
from chat.parts import Part
from chat.providers.types import Entry
from chat.turn import answers
from chat.turn.events import Follower, announce_state
from switchboard.core import db


def entries_of(role: str, parts: Iterable[Part]) -> Iterator[Entry]:
    for _, one_round in groupby(parts, lambda part: part.round):
        yield Entry("user" if role == Role.USER else "assistant", list(one_round))


async def history_up_to(question: Message, user_id: UUID) -> list[Entry]:
    """Wait for any turn that is ahead on this branch, so the model sees what the screen shows."""
    entries: list[Entry] = []
    while question.parent_id:
        entries, unfinished = await db.read(_read_branch, question.parent_id)
        if not unfinished:
            break
        answer_id, status = unfinished[-1]
        if status == Status.AWAITING_APPROVAL:
            await announce_state(user_id, *await db.write(answers.deny_pending, question.conversation_id))
        else:
            async with Follower() as follower:
                await follower.follow(user_id, answer_id, may_have_settled=True)
                await follower.settled()
    return [*entries, *entries_of(question.role, question.parts)]


def _read_branch(end: UUID) -> tuple[list[Entry], list[tuple[UUID, str]]]:
    rows = list(branch_ending_at(end).values_list("id", "status", "role", "parts"))
    entries = [entry for _, _, role, parts in rows for entry in entries_of(role, parts)]
    return entries, [row[:2] for row in rows if row[1] in (Status.STREAMING, Status.AWAITING_APPROVAL)]
