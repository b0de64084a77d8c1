"""What a user can do to a turn, through whichever door. Each stores first, then announces."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any
from uuid import UUID

from django.db import IntegrityError

from chat.conversations import answer_for, question_of
from chat.models import Message, Status
from chat.providers import catalog
from chat.turn import answers, exchanges, live
from chat.turn.events import Announcer, announce_state
from chat.turn.origin import Origin
from chat.turn.requests import NewAttempt, NewMessage
from chat.turn.runner import Turn
from switchboard.core import db
from switchboard.core.background import spawn
from tools.protocol import Decision

Action = Coroutine[Any, Any, None]


def outlives_its_caller[**P](action: Callable[P, Action]) -> Callable[P, Action]:
    """A client that leaves between the commit and the start of the turn must not strand its answer."""

    @wraps(action)
    async def shielded(*args: P.args, **kwargs: P.kwargs) -> None:
        await asyncio.shield(spawn(action(*args, **kwargs), keeps_language=True))

    return shielded


@outlives_its_caller
async def send(origin: Origin, conversation_id: UUID | None, request: NewMessage) -> None:
    user_id = origin.caller.user_id
    for model in (request.model, *request.compare_with):
        await catalog.resolve(user_id, model)
    try:
        exchange = await db.write(exchanges.open_exchange, user_id, conversation_id, request)
    except IntegrityError:
        # The same id arrived twice at once. The other has been committed, and is found this time.
        exchange = await db.write(exchanges.open_exchange, user_id, conversation_id, request)
    await _begin(origin, exchange)


@outlives_its_caller
async def retry(origin: Origin, answer_id: UUID, attempt: NewAttempt) -> None:
    user_id = origin.caller.user_id
    earlier = await db.read(answer_for, user_id, answer_id)
    model = attempt.model or earlier.asked_model
    await catalog.resolve(user_id, model)
    await _begin(
        origin, await db.write(exchanges.reopen_exchange, user_id, earlier, model, attempt.instruction)
    )


@outlives_its_caller
async def decide(origin: Origin, call_id: UUID, decision: Decision) -> None:
    user_id = origin.caller.user_id
    answer = await db.write(answers.decide, user_id, call_id, decision)
    await follow(origin, answer, may_have_settled=False)
    await announce_state(user_id, answer)
    if answer.status == Status.STREAMING:
        question = await db.read(question_of, answer)
        live.start(Turn(origin, answer.conversation, question, answer))


@outlives_its_caller
async def stop(origin: Origin, answer_id: UUID) -> None:
    answer, has_just_ended = await db.write(answers.request_stop, origin.caller.user_id, answer_id)
    await follow(origin, answer, may_have_settled=True)
    if has_just_ended:
        await announce_state(origin.caller.user_id, answer)
    elif answer.status == Status.STREAMING:
        await live.stop_anywhere(answer_id)


async def follow(origin: Origin, answer: Message, *, may_have_settled: bool) -> None:
    if origin.follower:
        await origin.follower.follow(origin.caller.user_id, answer.pk, may_have_settled=may_have_settled)


async def _begin(origin: Origin, exchange: exchanges.Exchange) -> None:
    conversation, question, answer = exchange.conversation, exchange.question, exchange.answer
    await announce_state(conversation.user_id, *exchange.superseded)
    await follow(origin, answer, may_have_settled=not exchange.is_new)
    accepted = {
        "conversation": conversation.as_json(),
        "question": question.as_json(),
        "answer": answer.as_json(),
        "beside": [each.as_json() for each in exchange.beside],
        "versions": exchange.versions,
    }
    await Announcer(conversation.user_id, answer.pk).event("chat.message.accepted", accepted)
    if exchange.is_new:
        for each in (answer, *exchange.beside):
            live.start(Turn(origin, conversation, question.snapshot(), each))
