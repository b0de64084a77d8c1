"""The REST routes that wait for a turn."""

from typing import Any
from uuid import UUID

import orjson
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel, Field

from chat.api import shapes
from chat.turn import actions
from chat.turn.events import Follower
from chat.turn.origin import Origin
from chat.turn.requests import NewAttempt, NewDecision, NewMessage
from switchboard.accounts.auth import Caller
from switchboard.accounts.endpoint import ApiEndpoint
from tools import outside


class TurnRequest(BaseModel):
    stream: bool = Field(False, description="Answer with the message's events, as server-sent events.")


class SendRequest(TurnRequest, NewMessage): ...


class RetryRequest(TurnRequest, NewAttempt): ...


class DecisionRequest(TurnRequest, NewDecision): ...


class TurnEndpoint[Body: TurnRequest](ApiEndpoint[Body]):
    responses = {(200, "application/json"): shapes.Message, (200, "text/event-stream"): OpenApiTypes.STR}

    async def act(self, origin: Origin, id: UUID, request: Body) -> None:
        raise NotImplementedError

    async def respond(self, caller: Caller, request: Body) -> Any:
        async with Follower() as follower:
            await self.act(Origin(caller, follower=follower), self.captured["id"], request)
            if not request.stream:
                return orjson.Fragment((await follower.settled())["data"])
            async for event in follower:
                await self.stream(f"event: {event['name']}\ndata: {event['data']}\n\n".encode())
        return None


class Send(TurnEndpoint[SendRequest]):
    """Send a message. Answers with the assistant's message once it ends or awaits approval."""

    route = "conversations/<uuid:id>/messages"
    request_shape = SendRequest

    async def act(self, origin: Origin, id: UUID, request: SendRequest) -> None:
        await actions.send(origin, id, request)


class Retry(TurnEndpoint[RetryRequest]):
    """Answer the same question again, on a new branch. The earlier answer is kept."""

    route = "messages/<uuid:id>/retry"
    request_shape = RetryRequest

    async def act(self, origin: Origin, id: UUID, request: RetryRequest) -> None:
        await actions.retry(origin, id, request)


class Stop(TurnEndpoint[TurnRequest]):
    """Stop a turn, keeping what it has written. Answers with the ended message."""

    route = "messages/<uuid:id>/stop"
    request_shape = TurnRequest

    async def act(self, origin: Origin, id: UUID, request: TurnRequest) -> None:
        await actions.stop(origin, id)


class Decide(TurnEndpoint[DecisionRequest]):
    """Allow or deny a pending tool call. The turn goes on once each call of its round is decided.

    A call that came through /mcp belongs to no message, and is answered with `{id, decision}`.
    """

    route = "tool-calls/<uuid:id>/decision"
    request_shape = DecisionRequest

    async def respond(self, caller: Caller, request: DecisionRequest) -> Any:
        if await outside.take_decision(caller, self.captured["id"], request.decision):
            return {"id": self.captured["id"], "decision": request.decision}
        return await super().respond(caller, request)

    async def act(self, origin: Origin, id: UUID, request: DecisionRequest) -> None:
        await actions.decide(origin, id, request.decision)
