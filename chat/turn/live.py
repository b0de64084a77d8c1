"""The turns that run in this process, and the beat that keeps them saved."""

import asyncio
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from chat.turn import answers
from chat.turn.events import announce_state
from chat.turn.runner import Turn
from switchboard.core import bus, db, metrics
from switchboard.core.background import spawn

STOPS_TOPIC = "stops"

_turns: dict[Turn, asyncio.Task[None]] = {}
metrics.turns.set_function(lambda: len(_turns))


def start(turn: Turn) -> None:
    _turns[turn] = task = spawn(turn.run(), keeps_language=True)
    task.add_done_callback(lambda _: _turns.pop(turn))


def users() -> set[UUID]:
    return {turn.user_id for turn in _turns}


async def stop_anywhere(answer_id: UUID) -> None:
    """Spares the wait for the next beat, at which the turn would find its stop flag anyway."""
    await bus.publish(STOPS_TOPIC, {"type": "stop", "answer": str(answer_id)})


async def listen_for_stops() -> None:
    async with bus.Subscription(STOPS_TOPIC) as stops:
        while True:
            answer_id = UUID((await stops.receive())["answer"])
            for turn in _turns:
                if turn.draft.answer.pk == answer_id:
                    turn.stop()


async def beat() -> None:
    if turns := list(_turns):
        await _save_and_renew(turns)
    await interrupt_lapsed(timezone.now())


async def _save_and_renew(turns: list[Turn]) -> None:
    leases = {turn.draft.answer.pk: turn.draft.answer.lease for turn in turns}
    unsaved = [turn.draft for turn in turns if turn.draft.is_unsaved]
    try:
        going_on = await db.write(answers.renew_leases, leases, [draft.snapshot() for draft in unsaved])
    except Exception:
        for draft in unsaved:
            draft.is_unsaved = True
        raise
    for turn in turns:
        if turn.draft.answer.pk not in going_on:
            turn.stop()


async def interrupt_lapsed(by: datetime) -> None:
    # Read first, so that an idle server takes no write lock.
    if await db.read(answers.lapsed(by).exists):
        for answer in await db.write(answers.interrupt_lapsed, by):
            await announce_state(answer.conversation.user_id, answer)


async def interrupt_all(patience: float) -> None:
    """Save every answer as it stands, because the process is about to exit."""
    for turn in _turns:
        turn.interrupt()
    if _turns:
        await asyncio.wait(_turns.values(), timeout=patience)
