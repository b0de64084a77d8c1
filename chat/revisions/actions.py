"""What a user can do to stored messages, through whichever door. Each stores first, then announces."""

from uuid import UUID

from chat import branches
from chat.conversations import answer_for, question_of
from chat.models import Conversation, Message
from chat.providers import catalog
from chat.revisions import forks, writes
from chat.turn import live
from chat.turn.actions import follow, outlives_its_caller
from chat.turn.events import announce_deleted, announce_state
from chat.turn.origin import Origin
from chat.turn.requests import NewWording
from chat.turn.runner import Turn
from switchboard.core import bus, db


async def _announce_switch(origin: Origin, conversation: Conversation, message_id: UUID) -> None:
    switch = {"conversation": conversation.as_json(), "message_id": message_id}
    await bus.tell_user(origin.caller.user_id, "chat.conversation.switched", switch)


async def choose(origin: Origin, message_id: UUID) -> Conversation:
    conversation, has_changed = await db.write(branches.choose, origin.caller.user_id, message_id)
    if has_changed:
        await _announce_switch(origin, conversation, message_id)
    return conversation


async def edit(origin: Origin, answer_id: UUID, wording: NewWording) -> Message:
    user_id = origin.caller.user_id
    answer = await db.write(writes.edit_answer, user_id, answer_id, wording.content, as_copy=wording.as_copy)
    await bus.tell_user(user_id, "chat.message.edited", answer.as_json())
    if wording.as_copy:
        await _announce_switch(origin, answer.conversation, answer.pk)
    return answer


async def fork(origin: Origin, message_id: UUID) -> Conversation:
    forked = await forks.fork(origin.caller.user_id, message_id)
    await bus.tell_user(origin.caller.user_id, "chat.conversation.updated", forked.as_json())
    return forked


@outlives_its_caller
async def continue_answer(origin: Origin, answer_id: UUID, model: str | None) -> None:
    user_id = origin.caller.user_id
    earlier = await db.read(answer_for, user_id, answer_id)
    model = model or earlier.asked_model
    await catalog.resolve(user_id, model)
    question = await db.read(question_of, earlier)
    answer = await db.write(writes.reopen, user_id, answer_id, model)
    await follow(origin, answer, may_have_settled=False)
    await announce_state(user_id, answer)
    live.start(Turn(origin, answer.conversation, question, answer))


async def withdraw(origin: Origin, answer_id: UUID) -> Message:
    question, answer_ids = await db.write(writes.withdraw, origin.caller.user_id, answer_id)
    for each in answer_ids:
        await live.stop_anywhere(each)
        await announce_deleted(each)
    gone = {"conversation_id": question.conversation_id, "ids": [question.pk, *answer_ids]}
    await bus.tell_user(origin.caller.user_id, "chat.message.withdrawn", gone)
    return question
