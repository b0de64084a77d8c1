"""Messages as the OpenAPI schema describes them. A test holds real replies to these shapes."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from chat.models import Role, Status
from switchboard.core.jsonio import JsonObject
from tools.protocol import CallStatus, Decision


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ReasoningPart(BaseModel):
    type: Literal["reasoning"]
    text: str
    duration_ms: int | None


class FilePart(BaseModel):
    type: Literal["file"]
    id: UUID
    name: str
    media_type: str
    size: int
    width: int | None
    height: int | None


class Source(BaseModel):
    title: str
    url: str


class ToolCallPart(BaseModel):
    type: Literal["tool_call"]
    id: UUID
    name: str
    tool: str | None
    extension: str | None
    location: str | None
    arguments: JsonObject | str
    status: CallStatus
    decision: Decision | None
    always_asks: bool
    result: str | None
    is_error: bool
    duration_ms: int | None
    images: list[str]
    sources: list[Source]
    app: JsonObject | None


class MessageUsage(BaseModel):
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class Routing(BaseModel):
    persona: str | None = None
    in_place_of: str | None = Field(None, description="The model that failed, if a fallback answered.")
    messages_left_out: int = Field(
        0, description="The oldest messages, which did not fit the context window."
    )
    results_left_out: int = Field(0, description="The same, for this answer's earlier tool results.")


class MessageError(BaseModel):
    code: str
    message: str


class Message(BaseModel):
    id: UUID
    conversation_id: UUID
    parent_id: UUID | None
    role: Role
    status: Status
    content: str
    parts: list[TextPart | ReasoningPart | ToolCallPart | FilePart]
    model: str | None
    routing: Routing
    usage: MessageUsage | None
    error: MessageError | None
    finish_reason: Literal["stop", "length", "content_filter"] | None
    revision: int
    instruction: str | None
    comparison_id: UUID | None
    edited_at: datetime | None
    created_at: datetime


class ConversationUsage(BaseModel):
    cost: float | None
    priced: int
    unpriced: int


class MessagePage(BaseModel):
    results: list[Message]
    next_cursor: UUID | None
    newer_cursor: UUID | None
    versions: list[list[UUID]]
    compared: list[Message]
