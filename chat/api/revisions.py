"""The REST routes that change a conversation's stored messages or its branch."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from chat import temporary
from chat.api import shapes
from chat.api.conversations import ConversationSerializer
from chat.api.turns import TurnEndpoint, TurnRequest
from chat.revisions import actions
from chat.turn.origin import Origin
from chat.turn.requests import Continuation, NewWording
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from switchboard.core import db


class NoFields(BaseModel): ...


class Presence(BaseModel):
    is_open: bool = Field(description="True keeps the chat for an hour, false for two minutes.")


class Choose(ApiEndpoint[NoFields]):
    """Make this message's branch the active one."""

    route = "messages/<uuid:id>/choose"
    request_shape = NoFields
    responses = {200: ConversationSerializer}

    async def respond(self, caller: Caller, request: NoFields) -> Any:
        return (await actions.choose(Origin(caller), self.captured["id"])).as_json()


class Edit(ApiEndpoint[NewWording]):
    """Change an answer's text, in place or in a new version."""

    route = "messages/<uuid:id>/edit"
    request_shape = NewWording
    responses = {200: shapes.Message}

    async def respond(self, caller: Caller, request: NewWording) -> Any:
        return (await actions.edit(Origin(caller), self.captured["id"], request)).as_json()


class Fork(ApiEndpoint[NoFields]):
    """Copy the branch up to this message into a new conversation."""

    route = "messages/<uuid:id>/fork"
    request_shape = NoFields
    responses = {200: ConversationSerializer}

    async def respond(self, caller: Caller, request: NoFields) -> Any:
        return (await actions.fork(Origin(caller), self.captured["id"])).as_json()


class ContinueRequest(TurnRequest, Continuation): ...


class Continue(TurnEndpoint[ContinueRequest]):
    """Have the model write on, in the same message."""

    route = "messages/<uuid:id>/continue"
    request_shape = ContinueRequest

    async def act(self, origin: Origin, id: UUID, request: ContinueRequest) -> None:
        await actions.continue_answer(origin, id, request.model)


class Withdraw(ApiEndpoint[NoFields]):
    """Delete a queued answer and its question, before any model has seen it. Answers with the question."""

    route = "messages/<uuid:id>/withdraw"
    request_shape = NoFields
    responses = {200: shapes.Message}

    async def respond(self, caller: Caller, request: NoFields) -> Any:
        return (await actions.withdraw(Origin(caller), self.captured["id"])).as_json()


class NotePresence(ApiEndpoint[Presence]):
    """Say whether a temporary chat is still open."""

    route = "conversations/<uuid:id>/presence"
    request_shape = Presence
    responses = {200: Presence}

    async def respond(self, caller: Caller, request: Presence) -> Any:
        await db.write(temporary.note_presence, caller.user_id, self.captured["id"], is_open=request.is_open)
        return request.model_dump()


ENDPOINTS: list[type[ApiEndpoint[Any]]] = [Choose, Edit, Fork, Continue, Withdraw, NotePresence]
