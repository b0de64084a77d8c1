"""What the model is told of the conversation so far."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from uuid import UUID

from chat.conversations import branch_ending_at
from chat.models import UNFINISHED, Message, Role, Status
from chat.parts import Part, Text
from chat.providers.types import Entry
from chat.turn import answers
from chat.turn.errors import LeaseLost
from chat.turn.events import Follower, announce_state
from switchboard.core import db
from switchboard.core.errors import NotFound

REVISE = "Write your last answer again, and give only the new answer. Change this: {instruction}"
# Few providers let a model simply write on from its own words.
CONTINUE = (
    "Your answer stopped early. What you write now is appended to it directly, so go on from its "
    "very last character, with a space or a new line first if one belongs there. Repeat nothing, "
    "do not open a code block again, and do not mention this."
)


def entries_of(role: str, parts: Iterable[Part]) -> Iterator[Entry]:
    for _, one_round in groupby(parts, lambda part: part.round):
        yield Entry("user" if role == Role.USER else "assistant", list(one_round))


async def history_up_to(question: Message, user_id: UUID) -> list[Entry]:
    """Wait for any turn that is ahead on this branch, so the model sees what the screen shows."""
    entries: list[Entry] = []
    while question.parent_id:
        # The parent changes when a message that was queued ahead is withdrawn.
        question.parent_id, entries, unfinished = await db.read(_read_branch_above, question.pk)
        if not unfinished:
            break
        answer_id, status = unfinished[-1]
        if status == Status.AWAITING_APPROVAL:
            await announce_state(user_id, *await db.write(answers.deny_pending, question.conversation_id))
        else:
            await _wait_for(answer_id, user_id)
    return [*entries, *entries_of(question.role, question.parts)]


async def revision_of(answer: Message) -> list[Entry]:
    """The earlier version and what the user wants changed in it. Later turns see only the result."""
    if not answer.revises_id:
        return []
    # An imported answer may name any id.
    own = Message.objects.filter(conversation=answer.conversation_id, pk=answer.revises_id)
    if not (earlier := await db.read(own.first)):
        return []
    request = Text(text=REVISE.format(instruction=answer.instruction))
    return [*entries_of(earlier.role, earlier.parts), Entry("user", [request])]


async def _wait_for(answer_id: UUID, user_id: UUID) -> None:
    with suppress(NotFound):
        async with Follower() as follower:
            await follower.follow(user_id, answer_id, may_have_settled=True)
            await follower.settled()


def _read_branch_above(question_id: UUID) -> tuple[UUID | None, list[Entry], list[tuple[UUID, str]]]:
    rows = list(branch_ending_at(question_id).values_list("id", "status", "role", "parts"))
    if not rows:
        raise LeaseLost
    rows.pop()
    entries = [entry for _, _, role, parts in rows for entry in entries_of(role, parts)]
    unfinished = [row[:2] for row in rows if row[1] in UNFINISHED]
    return rows[-1][0] if rows else None, entries, unfinished
