"""The REST routes that wait for a turn. They are consumers, so that waiting holds no thread."""

from typing import Any, ClassVar, Generic, TypeVar
from uuid import UUID

import orjson
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field
from rest_framework.views import APIView

from chat.api import shapes
from chat.turn import actions
from chat.turn.events import Follower
from chat.turn.origin import Origin
from chat.turn.requests import NewAttempt, NewDecision, NewMessage
from switchboard.accounts.auth import authenticate
from switchboard.core import jsonio
from switchboard.core.endpoint import Endpoint
from switchboard.core.shapes import validated


class TurnRequest(BaseModel):
    stream: bool = Field(False, description="Answer with the message's events, as server-sent events.")


class SendRequest(TurnRequest, NewMessage): ...


class RetryRequest(TurnRequest, NewAttempt): ...


class DecisionRequest(TurnRequest, NewDecision): ...


Body = TypeVar("Body", bound=TurnRequest)


class TurnEndpoint(Endpoint, Generic[Body]):
    route: ClassVar[str]
    shape: type[Body]

    async def act(self, origin: Origin, id: UUID, request: Body) -> None:
        raise NotImplementedError

    async def handle(self, body: bytes) -> Any:
        caller = await authenticate(self.scope)
        request = validated(self.shape, jsonio.parse_object(body or b"{}"))
        async with Follower() as follower:
            await self.act(
                Origin(caller, follower=follower), self.scope["url_route"]["kwargs"]["id"], request
            )
            if not request.stream:
                return orjson.Fragment((await follower.settled())["data"])
            async for event in follower:
                await self.stream(f"event: {event['name']}\ndata: {event['data']}\n\n".encode())
        return None


class Send(TurnEndpoint[SendRequest]):
    """Send a message. Answers with the assistant's message once it ends or awaits approval."""

    route = "conversations/<uuid:id>/messages"
    shape = SendRequest

    async def act(self, origin: Origin, id: UUID, request: SendRequest) -> None:
        await actions.send(origin, id, request)


class Retry(TurnEndpoint[RetryRequest]):
    """Answer the same question again, on a new branch. The earlier answer is kept."""

    route = "messages/<uuid:id>/retry"
    shape = RetryRequest

    async def act(self, origin: Origin, id: UUID, request: RetryRequest) -> None:
        await actions.retry(origin, id, request.model)


class Stop(TurnEndpoint[TurnRequest]):
    """Stop a turn, keeping what it has written. Answers with the ended message."""

    route = "messages/<uuid:id>/stop"
    shape = TurnRequest

    async def act(self, origin: Origin, id: UUID, request: TurnRequest) -> None:
        await actions.stop(origin, id)


class Decide(TurnEndpoint[DecisionRequest]):
    """Allow or deny a pending tool call. The turn goes on once each call of its round is decided."""

    route = "tool-calls/<uuid:id>/decision"
    shape = DecisionRequest

    async def act(self, origin: Origin, id: UUID, request: DecisionRequest) -> None:
        await actions.decide(origin, id, request.decision)


ENDPOINTS: list[type[TurnEndpoint[Any]]] = [Send, Retry, Stop, Decide]

urlpatterns = [path(f"api/v1/{endpoint.route}", endpoint.as_asgi()) for endpoint in ENDPOINTS]


def add_to_schema(endpoints: list[Any]) -> list[Any]:
    """drf-spectacular reads only DRF views, so show it one for each consumer."""
    for endpoint in ENDPOINTS:
        describe = extend_schema(
            description=endpoint.__doc__,
            parameters=[OpenApiParameter("id", UUID, OpenApiParameter.PATH)],
            request=endpoint.shape,
            responses={
                (200, "application/json"): shapes.Message,
                (200, "text/event-stream"): OpenApiTypes.STR,
            },
        )
        view: Any = type(endpoint.__name__, (APIView,), {"post": describe(lambda *_: None)})
        route = f"/api/v1/{endpoint.route}"
        endpoints.append((route.replace("<uuid:id>", "{id}"), route, "POST", view.as_view()))
    return endpoints
