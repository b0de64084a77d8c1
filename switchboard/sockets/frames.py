"""What a client may send on the socket, and the codes with which it is closed."""

from uuid import UUID

from pydantic import BaseModel, Field

from chat.turn.requests import Continuation, NewAttempt, NewDecision, NewMessage, NewWording
from switchboard.core import routes
from switchboard.core.jsonio import JsonObject

SIGNED_OUT = 4401
# The client should connect again and catch up: this process is stopping, or has missed events.
COME_BACK = 4503


class Frame(BaseModel):
    event: str = Field(pattern=routes.EVENT_NAME, max_length=200)
    data: JsonObject = {}


class SendFrame(NewMessage):
    conversation_id: UUID | None = None


class RetryFrame(NewAttempt):
    message_id: UUID


class MessageFrame(BaseModel):
    message_id: UUID


class ContinueFrame(Continuation, MessageFrame): ...


class EditFrame(NewWording, MessageFrame): ...


class DecisionFrame(NewDecision):
    call_id: UUID = Field(alias="callId")


class OfferedTool(BaseModel, frozen=True):
    extension: str
    name: str


class OfferFrame(BaseModel):
    tools: list[OfferedTool] = Field(max_length=10_000)
