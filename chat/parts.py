"""The typed parts that a message is made of. Vendors' formats stay in `chat.providers`."""

from dataclasses import dataclass
from typing import Literal, TypedDict

from switchboard.core.jsonio import JsonObject
from tools.protocol import CallStatus, Decision


class Replay(TypedDict):
    """A provider's opaque data, sent back unchanged and only to whoever issued it."""

    issuer: str
    data: JsonObject


@dataclass(slots=True, kw_only=True)
class Text:
    type: Literal["text"] = "text"
    text: str
    # An answer that calls tools takes several requests to the model; this numbers them.
    round: int = 0


@dataclass(slots=True, kw_only=True)
class Reasoning:
    type: Literal["reasoning"] = "reasoning"
    text: str
    replay: Replay | None = None
    round: int = 0


@dataclass(slots=True, kw_only=True)
class ToolCall:
    """A call together with its result, so that history can never hold one without the other."""

    type: Literal["tool_call"] = "tool_call"
    id: str
    # The provider's id for the call. It may be empty or repeated, so it is never a key of ours.
    wire_id: str
    name: str
    # JSON text as the model wrote it, which may be empty or broken.
    arguments: str
    replay: Replay | None = None
    round: int = 0

    tool: str | None = None
    extension: str | None = None
    location: str | None = None
    status: CallStatus = CallStatus.PENDING
    decision: Decision | None = None
    result: str | None = None
    is_error: bool = False
    duration_ms: int | None = None


Part = Text | Reasoning | ToolCall
